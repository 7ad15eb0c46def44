/* Finishes, exports and plans a run whose records are the input. Checksums and compression would
 * stop a fuzzer at the door, so the input is put through them: it is the records of one frame, as
 * the encoder would pack them. It is also stored as it is, among intact frames. */
#include <stdlib.h>
#include <zstd.h>

#include "common/base/memory.h"
#include "reports/export/export.h"
#include "reports/finish/finish.h"
#include "reports/report/report.h"
#include "test/support/plan_model.h"
#include "test/support/synthetic_run.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct text sealed_frame(const struct text *previous, const uint8_t *data, size_t size)
{
    struct frame_header header;
    frame_check(previous->data, previous->size, &header);
    char *frame = allocate(FRAME_HEADER_SIZE + ZSTD_compressBound(size));
    header.size = FRAME_HEADER_SIZE +
                  ZSTD_compress(frame + FRAME_HEADER_SIZE, ZSTD_compressBound(size), data, size, 1);
    header.records_size = size;
    header.kinds = UINT32_MAX;
    header.sequence++;
    header.last_time = INT64_MAX;
    /* Odd sizes start a stream, so that the input also names the host. */
    header.stream += size % 2;
    frame_seal(frame, &header);
    return (struct text){frame, header.size};
}

static void read_run(const char *directory, bool render_text)
{
    struct error error;
    struct run_totals totals;
    run_finish(directory, &(struct finish_settings){.render_text = render_text}, &totals, &error);
    run_totals_release(&totals);

    struct run *run = run_open(directory, &error);
    FILE *sink = fopen("/dev/null", "w");
    static const char *const formats[] = {"jsonl", "csv", "text", "perfetto", "dxt", "darshan"};
    for (size_t i = 0; run && i < COUNT_OF(formats); i++)
        if (export_run(run, export_format_find(formats[i], &error), &(struct selection){0}, sink,
                       (struct progress_sink){0}) < 0)
            abort();
    static const char *const reports[] = {"json", "html"};
    static const struct scope whole;
    for (size_t i = 0; run && i < COUNT_OF(reports); i++)
        report_run(run, &whole, report_format_find(reports[i], &error), 0, sink,
                   (struct progress_sink){0});
    fclose(sink);
    if (run)
        export_run_into(run, export_format_find("fio", &error), &(struct selection){0}, directory,
                        (struct progress_sink){0});
    run_close(run);
    plan_model_play(directory, false, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct synthetic_run *run = synthetic_run_create(NULL);
    struct synthetic_stream stream = synthetic_stream_start(run, 0, 1, "n1", 0);
    synthetic_stream_cut(&stream);
    struct text frame = sealed_frame(&run->frames[0], data, size);
    ARRAY_APPEND(run->frames, run->frame_count, (struct text){copy_bytes(data, size), size});
    ARRAY_APPEND(run->frames, run->frame_count, frame);
    synthetic_run_save(run);
    read_run(run->directory, size % 8 > 1);
    synthetic_run_remove(run);
    return 0;
}
