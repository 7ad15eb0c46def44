#include "reports/reader/stored_records.h"

#include "reports/reader/private.h"

static bool load_next_frame(struct stored_records *records)
{
    const struct stored_stream *stream = stored_of(records->stream);
    size_t limit = records->frame_limit ? records->frame_limit : stream->frame_count;
    while (records->next_frame < limit) {
        const struct frame_place *place = &stream->frames[records->next_frame];
        records->lost_frames = place->sequence - records->next_frame++ + records->rejected_frames;
        if (!(place->kinds & records->kinds))
            continue;
        if (!records->decoder)
            records->decoder = frame_decoder_create();
        if (frame_store_load(records->run->store, place->position, records->decoder))
            return true;
        records->rejected_frames++;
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
            if (records->kinds & KIND(record->kind))
                return record;
        uint64_t position = stored_of(records->stream)->frames[records->next_frame - 1].position;
        records->rejected_frames += frame_decoder_failed(records->decoder);
        frame_store_note_outcome(records->run->store, position, records->decoder);
    } while (load_next_frame(records));
    return NULL;
}

void stored_records_release(struct stored_records *records)
{
    frame_decoder_destroy(records->decoder);
    records->decoder = NULL;
}
