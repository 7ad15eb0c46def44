/* Writes a run with kinds of record, or fields, that this lanltrace does not know. */
#include <msgpack.h>
#include <stdio.h>
#include <zstd.h>

#include "common/base/memory.h"
#include "common/format/record_layout.h"
#include "common/format/value_list.h"
#include "filters/syscall.h"
#include "test/support/synthetic_run.h"

enum {
    LATER_KIND = 30,
    PATH_BIT = 1 << FIRST_TEXT_BIT,
    LATER_BIT = 1 << (CALL_NUMBER_FIELDS + CALL_TEXT_FIELDS),
    FSYNC = CALL_KINDS * SYSCALL_fsync,
};

#define N(number) ((struct value){true, (uint64_t)(number), {0}})
#define T(string) ((struct value){.text = text_of(string)})
#define PUT(...)                                                                                   \
    put((struct value[]){__VA_ARGS__}, sizeof((struct value[]){__VA_ARGS__}) / sizeof(struct value))

static msgpack_sbuffer records;

static void put(const struct value *values, size_t count)
{
    msgpack_packer packer = {&records, msgpack_sbuffer_write};
    msgpack_pack_array(&packer, count);
    for (const struct value *value = values; value < values + count; value++) {
        if (value->is_number) {
            msgpack_pack_int64(&packer, (int64_t)value->number);
        } else {
            msgpack_pack_bin(&packer, value->text.size);
            msgpack_pack_bin_body(&packer, value->text.data, value->text.size);
        }
    }
}

static void put_later_kinds(void)
{
    PUT(N(FSYNC), N(PATH_BIT), N(1000), N(100), T("/a"));
    PUT(N(-LATER_KIND), N(1500), N(1), N(1), N(1), T("later"), N(7));
    PUT(N(-RECORD_NOTE), N(0), N(0), N(0), N(0), N(NOTE_KINDS), T("later"));
    PUT(N(FSYNC), N(PATH_BIT), N(500), N(100), T("/b"));
    PUT(N(FSYNC), N(PATH_BIT), N(1000), N(100), N(1));
}

/* The unknown text takes index 1, so "/b" is index 2. */
static void put_later_fields(void)
{
    PUT(N(FSYNC), N(PATH_BIT | LATER_BIT | 2 * LATER_BIT), N(1000), N(100), T("/a"), T("later"),
        N(7));
    PUT(N(-RECORD_ROUTES), N(1500), N(0), N(0), N(0), N(0), N(0), T("later"));
    PUT(N(FSYNC), N(PATH_BIT), N(500), N(100), T("/b"));
    PUT(N(FSYNC), N(PATH_BIT), N(1000), N(100), N(2));
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: make_later_run DIRECTORY kinds|fields\n", stderr);
        return 2;
    }
    bool kinds = strcmp(argv[2], "kinds") == 0;
    PUT(N(-RECORD_SENDER), N(0), N(0), N(0), N(0), T("n1"), N(1), N(SYNTHETIC_WALL_OFFSET));
    (kinds ? put_later_kinds : put_later_fields)();
    PUT(N(-RECORD_STREAM_END), N(0), N(0), N(0), N(0));

    char *frame = allocate(FRAME_SIZE_MAX);
    struct frame_header header = {
        .version = FRAME_VERSION,
        .size = FRAME_HEADER_SIZE + ZSTD_compress(frame + FRAME_HEADER_SIZE, FRAME_RECORDS_MAX,
                                                  records.data, records.size, 1),
        .records_size = records.size,
        .kinds = KIND(RECORD_SENDER) | KIND(RECORD_CALL) | KIND(RECORD_STREAM_END) |
                 (kinds ? KIND(LATER_KIND) | KIND(RECORD_NOTE) : KIND(RECORD_ROUTES)),
        .first_time = SYNTHETIC_START,
        .last_time = SYNTHETIC_START + SECOND_NS};
    frame_seal(frame, &header);
    struct synthetic_run *run = synthetic_run_create(argv[1]);
    ARRAY_APPEND(run->frames, run->frame_count, (struct text){frame, header.size});
    synthetic_run_save(run);
    synthetic_run_destroy(run);
    return 0;
}
