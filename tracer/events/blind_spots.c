#include "tracer/events/blind_spots.h"

#include <libdeflate.h>

enum {
    NOTES_OF_A_KIND_MAX = 4096
};

void blind_spots_note(struct blind_spots *spots, const struct account *account, enum note_kind kind,
                      struct text subject)
{
    /* Every process's summary says why it had no fast path; the rest concern the whole rank. */
    bool repeats = kind == NOTE_NO_FAST_PATH;
    uint64_t key = (uint64_t)kind << 56 | (uint64_t)subject.size << 32 |
                   libdeflate_crc32(0, subject.data, subject.size);
    if (!repeats) {
        if (int_map_get(&spots->written, key) || spots->counts[kind] == NOTES_OF_A_KIND_MAX)
            return;
        int_map_put(&spots->written, key, spots);
        spots->counts[kind]++;
    }
    /* Time 0 takes the time of the record before it. */
    struct record record = account_record(account, RECORD_NOTE, account->pid, 0);
    record.note.kind = kind;
    record.note.subject = subject;
    journal_add(spots->journal, &record);
}

void blind_spots_release(struct blind_spots *spots)
{
    int_map_clear(&spots->written, NULL);
}
