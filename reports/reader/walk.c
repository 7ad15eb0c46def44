#include "reports/reader/walk.h"

#include "reports/reader/cursor.h"

bool run_walk(const struct run *run, const struct walker *walker, void *context,
              const struct progress_sink *progress)
{
    bool going = true;
    uint64_t frames_before = 0;
    for (size_t i = 0; going && i < run->stream_count; i++) {
        const struct stream *stream = run->streams[i];
        bool wanted = !walker->wants || walker->wants(context, stream);
        struct cursor *cursor = cursor_create(run, stream, wanted ? walker->kinds : 0);
        size_t frames_told = 0;
        for (const struct record *record; going && (record = cursor_next(cursor));) {
            going = walker->take(context, stream, record);
            if (cursor_frames_done(cursor) > frames_told) {
                frames_told = cursor_frames_done(cursor);
                progress_tell(progress, frames_before + frames_told, run->frame_count);
            }
        }
        cursor_destroy(cursor);
        frames_before += stream->frame_count;
        bool ends_rank = i + 1 == run->stream_count || run->streams[i + 1]->rank != stream->rank;
        if (going && ends_rank && walker->end_rank)
            going = walker->end_rank(context, stream);
    }
    return going;
}
