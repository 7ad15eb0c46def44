#include "reports/reader/stored_records.h"

static bool load_next_frame(struct stored_records *records)
{
    size_t limit = records->frame_limit ? records->frame_limit : records->stream->frame_count;
    while (records->next_frame < limit) {
        const struct frame_place *place = &records->stream->frames[records->next_frame++];
        if (!(place->kinds & records->kinds))
            continue;
        if (!records->decoder)
            records->decoder = frame_decoder_create();
        if (frame_store_load(records->run->store, place->position, records->decoder))
            return true;
    }
    stored_records_release(records);
    return false;
}

const struct record *stored_records_next(struct stored_records *records)
{
    if (!records->decoder && !load_next_frame(records))
        return NULL;
    do {
        for (const struct record *record; (record = frame_decoder_next(records->decoder));)
            if ((unsigned)record->kind < RECORD_KINDS && records->kinds & KIND(record->kind))
                return record;
        if (frame_decoder_failed(records->decoder))
            frame_store_reject(records->run->store,
                               records->stream->frames[records->next_frame - 1].position);
    } while (load_next_frame(records));
    return NULL;
}

void stored_records_release(struct stored_records *records)
{
    frame_decoder_destroy(records->decoder);
    records->decoder = NULL;
}
