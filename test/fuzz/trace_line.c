/* Renders calls with any numbers and texts. Each must give whole lines of printable ASCII. */
#include <stdlib.h>

#include "filters/syscall.h"
#include "reports/text/trace_line.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct text take_text(struct text *input, size_t size)
{
    struct text text = {input->data, size < input->size ? size : input->size};
    *input = (struct text){input->data + text.size, input->size - text.size};
    return text;
}

/* A first byte over 8 is a small number itself; otherwise that many bytes follow. */
static int64_t take_number(struct text *input)
{
    struct text first = take_text(input, 1);
    int64_t number = first.size ? (int8_t)first.data[0] : 0;
    if (number < 0 || number > 8)
        return number == INT8_MIN ? UNKNOWN : number;
    struct text bytes = take_text(input, number);
    number = 0;
    memcpy(&number, bytes.data, bytes.size);
    return number;
}

static struct text take_optional_text(struct text *input)
{
    int64_t size = take_number(input);
    return size > 0 ? take_text(input, size) : text_of(NULL);
}

static struct record take_call(struct text *input)
{
    struct record record = {.kind = RECORD_CALL};
    struct call_record *call = &record.call;
    call->number = take_number(input) & (SYSCALL_LIMIT - 1);
    int64_t *numbers[] = {&call->flags,    &call->duration, &call->result, &call->fd,
                          &call->transfer, &call->offset,   NULL};
    for (int64_t **number = numbers; *number; number++)
        **number = take_number(input);
    call->path = take_optional_text(input);
    for (int i = 0; i < CALL_ARGUMENTS; i++) {
        call->arguments[i] = take_number(input);
        call->texts[i] = take_optional_text(input);
    }
    return record;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text input = {(const char *)data, size};
    struct buffer buffer = {0};
    struct open_line line = {0};
    size_t calls = 0, lines = 0;
    for (; input.size; calls++) {
        struct record record = take_call(&input);
        put_trace_line(&buffer, &line, &record, 0, NULL);
        if (buffer.data[buffer.size - 1] != '\n')
            abort();
    }
    for (size_t i = 0; i < buffer.size; i++) {
        lines += buffer.data[i] == '\n';
        if (lines > calls ||
            (buffer.data[i] != '\n' && (uint8_t)(buffer.data[i] - ' ') > '~' - ' '))
            abort();
    }
    buffer_release(&buffer);
    return 0;
}
