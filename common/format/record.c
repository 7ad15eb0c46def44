#include "common/format/record_layout.h"

static char *move_text(struct text *text, char *storage)
{
    if (text->data)
        text->data = memcpy(storage, text->data, text->size);
    return storage + text->size;
}

size_t record_copy_size(const struct record *record)
{
    size_t size = sizeof *record;
    for (int i = 0; record_is_call(record) && i < CALL_TEXT_FIELDS; i++)
        size += TEXT_AT(record, call_text_fields[i]).size;
    for (const struct other_field *field = other_fields[record->kind]; field->at; field++)
        size += field->is_text ? TEXT_AT(record, field->at).size : 0;
    return (size + _Alignof(max_align_t) - 1) & -_Alignof(max_align_t);
}

struct record *record_copy(void *block, const struct record *record)
{
    struct record *copy = memcpy(block, record, sizeof *record);
    char *storage = (char *)(copy + 1);
    for (int i = 0; record_is_call(record) && i < CALL_TEXT_FIELDS; i++)
        storage = move_text(&TEXT_AT(copy, call_text_fields[i]), storage);
    for (const struct other_field *field = other_fields[record->kind]; field->at; field++)
        storage = field->is_text ? move_text(&TEXT_AT(copy, field->at), storage) : storage;
    return copy;
}
