/* The order of a record's fields in its msgpack array: shared by the encoder and the decoder.
 *
 *   a call:   [3 * number + kind, changed, gap, duration, one value for each bit of `changed`]
 *   in short: [gap, change of duration]
 *   others:   [-kind, gap, process, pid, tid, the kind's own fields]
 *
 * `gap` is the time since the previous record ended. A call is coded against the previous call of
 * its number in the frame: a changed number as the difference, a changed text as bytes, nil, or
 * the index of bytes that an earlier call of the frame gave. The short form is for a whole call in
 * which nothing else changed, and whose number is the one that last followed the previous call's.
 *
 * A later lanltrace may add kinds, fields at the end of a kind's, and higher bits of `changed`.
 * Bytes that it gives for such a bit take an index like any others.
 */
#pragma once

#include "common/format/record.h"

enum {
    CALL_KINDS = RECORD_CALL_END + 1,
    CALL_NUMBER_LIMIT = 1024,
    CALL_NUMBER_FIELDS = 19,
    CALL_TEXT_FIELDS = 1 + CALL_ARGUMENTS,
    FIRST_TEXT_BIT = 16, /* of `changed`; the numbers have the bits on both sides of the texts */
    CALL_LEADING_VALUES = 4,
    SHORT_CALL_VALUES = 2,
    OTHER_LEADING_VALUES = 5,
    OTHER_FIELDS_MAX = 8, /* with the row's end */
};

#define AT(member) offsetof(struct record, member)

static const uint16_t call_number_fields[CALL_NUMBER_FIELDS] = {
    AT(call.offset),       AT(call.result),       AT(call.bytes),        AT(call.arguments[2]),
    AT(call.arguments[1]), AT(call.arguments[0]), AT(call.fd),           AT(tid),
    AT(call.arguments[3]), AT(call.arguments[4]), AT(call.arguments[5]), AT(call.flags),
    AT(call.transfer),     AT(call.id),           AT(process),           AT(pid),
    AT(call.file),         AT(call.request),      AT(call.latency),
};

static const uint16_t call_text_fields[CALL_TEXT_FIELDS] = {
    AT(call.path),     AT(call.texts[0]), AT(call.texts[1]), AT(call.texts[2]),
    AT(call.texts[3]), AT(call.texts[4]), AT(call.texts[5]),
};

static inline bool bit_is_text(int bit)
{
    return bit >= FIRST_TEXT_BIT && bit < FIRST_TEXT_BIT + CALL_TEXT_FIELDS;
}

static inline int bit_of_number(int index)
{
    return index < FIRST_TEXT_BIT ? index : index + CALL_TEXT_FIELDS;
}

static inline size_t call_field_of(int bit)
{
    if (bit_is_text(bit))
        return call_text_fields[bit - FIRST_TEXT_BIT];
    return call_number_fields[bit < FIRST_TEXT_BIT ? bit : bit - CALL_TEXT_FIELDS];
}

struct other_field {
    uint16_t at; /* 0 ends the list */
    bool is_text;
};

/* Fields may be added at the end of a row: a reader takes missing ones as 0. */
static const struct other_field other_fields[RECORD_KINDS][OTHER_FIELDS_MAX] = {
/* clang-format off */
#define NUMBER(member) {AT(member), false}
#define TEXT(member) {AT(member), true}
    [RECORD_SENDER] = {TEXT(sender.host), NUMBER(sender.ranks), NUMBER(sender.wall_offset),
                       NUMBER(sender.world), TEXT(sender.origin)},
    [RECORD_PROCESS_START] = {NUMBER(process_start.parent)},
    [RECORD_PROGRAM] = {TEXT(program.path), TEXT(program.arguments)},
    [RECORD_PROCESS_END] = {NUMBER(process_end.wait_status), NUMBER(process_end.user_ns),
                            NUMBER(process_end.system_ns), NUMBER(process_end.peak_bytes)},
    [RECORD_SIGNAL] = {NUMBER(signal.number), NUMBER(signal.code)},
    [RECORD_OUTPUT] = {TEXT(output.bytes)},
    [RECORD_UNCAPTURED] = {NUMBER(uncaptured.number), NUMBER(uncaptured.count)},
    [RECORD_ROUTES] = {NUMBER(routes.fast), NUMBER(routes.stopped)},
    [RECORD_NOTE] = {NUMBER(note.kind), TEXT(note.subject)},
    [RECORD_GAP] = {NUMBER(gap.calls), TEXT(gap.cause)},
    [RECORD_TOTALS] = {NUMBER(totals.number), NUMBER(totals.count), NUMBER(totals.errors),
                       NUMBER(totals.time_ns), NUMBER(totals.bytes_read),
                       NUMBER(totals.bytes_written), NUMBER(totals.continuations)},
    [RECORD_SITE] = {NUMBER(site.id), NUMBER(site.traits), TEXT(site.function), TEXT(site.module),
                     TEXT(site.build_id), NUMBER(site.offset), NUMBER(site.caller)},
    [RECORD_SITE_COUNTS] = {NUMBER(site_counts.site), NUMBER(site_counts.count),
                            NUMBER(site_counts.time_ns), NUMBER(site_counts.bytes),
                            NUMBER(site_counts.shortest_ns), NUMBER(site_counts.longest_ns),
                            NUMBER(site_counts.unsized)},
    [RECORD_MOUNT] = {NUMBER(mount.id), NUMBER(mount.store), TEXT(mount.point), TEXT(mount.type),
                      TEXT(mount.at), TEXT(mount.root), NUMBER(mount.block_size)},
    [RECORD_PLACE] = {NUMBER(place.id), NUMBER(place.mount), TEXT(place.path)},
    [RECORD_FILE] = {NUMBER(file.id), NUMBER(file.key), NUMBER(file.flags), NUMBER(file.mount),
                     NUMBER(file.place), TEXT(file.name)},
    [RECORD_NAMING] = {NUMBER(naming.change), NUMBER(naming.place), TEXT(naming.name),
                       NUMBER(naming.new_place), TEXT(naming.new_name), NUMBER(naming.file)},
    [RECORD_UNSEEN] = {NUMBER(unseen.cause), TEXT(unseen.program)},
    [RECORD_SNAPSHOT] = {TEXT(snapshot.bytes)},
    [RECORD_LAST_LOOK] = {NUMBER(last_look.reason), NUMBER(last_look.flags), NUMBER(last_look.code),
                          NUMBER(last_look.detail), NUMBER(last_look.failure_kind),
                          NUMBER(last_look.taken_at), NUMBER(last_look.peak_bytes)},
    [RECORD_MAPPED] = {NUMBER(mapped.file), TEXT(mapped.path), NUMBER(mapped.flags),
                       NUMBER(mapped.touched), NUMBER(mapped.dirtied), NUMBER(mapped.grown),
                       NUMBER(mapped.settled)},
    [RECORD_STORAGE] = {NUMBER(storage.major_faults), NUMBER(storage.bytes_fetched),
                        NUMBER(storage.bytes_sent)},
    [RECORD_HELD] = {NUMBER(held.duration)},
    [RECORD_MISSED] = {NUMBER(missed.kind), NUMBER(missed.count)},
    [RECORD_SAMPLE] = {NUMBER(sample.site), NUMBER(sample.weight), NUMBER(sample.number),
                       NUMBER(sample.bytes), NUMBER(sample.duration), NUMBER(sample.file),
                       TEXT(sample.path)},
#undef NUMBER
#undef TEXT
    /* clang-format on */
};

#undef AT

/* Unsigned, so that sums and differences of any stored values wrap. */
#define NUMBER_AT(record, at) (*(uint64_t *)((char *)(record) + (at)))
#define TEXT_AT(record, at) (*(struct text *)((char *)(record) + (at)))

/* The previous call of one number. Its offset is expected to move by the same stride again. */
struct call_history {
    struct record record;
    uint64_t stride;
    size_t follower; /* the number of the call that came next; at first 0 */
};

static inline uint64_t record_end_time(const struct record *record)
{
    bool lasted = record->kind == RECORD_CALL && record->call.duration != UNKNOWN;
    return (uint64_t)record->time + (lasted ? (uint64_t)record->call.duration : 0);
}
