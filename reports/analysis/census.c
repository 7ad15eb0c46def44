#include "reports/analysis/census.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "reports/reader/files.h"
#include "reports/reader/transfer.h"

enum {
    CHOSEN_BY_EACH = 5000
};

struct census {
    const struct run *run;
    _Atomic uint64_t *bytes, *time_ns; /* by number */
};

static void *count_stream(void *context, size_t index, struct progress_sink progress)
{
    const struct census *census = context;
    FOR_EACH_EVENT (event, census->run, .kinds = KIND(RECORD_CALL),
                    .stream = run_stream(census->run, index), .progress = progress,
                    .needs_no_time = true) {
        const struct call_record *call = &event->record->call;
        uint32_t number = run_file_of(census->run, event->stream, event->record);
        census->bytes[number] += call_is_transfer(call) ? quantity(call->bytes) : 0;
        census->time_ns[number] += quantity(call->duration);
    }
    return NULL;
}

static void take_nothing(void *context, void *product)
{
    (void)context, (void)product;
}

static int greater_first(const void *left, const void *right, void *values)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const uint64_t *of = values;
    return of[a] != of[b] ? COMPARE(of[b], of[a]) : COMPARE(a, b);
}

/* Frees the values. */
static void choose_greatest(atomic_uchar *fates, _Atomic uint64_t *values, uint32_t count)
{
    uint32_t *numbers = allocate(count * sizeof *numbers);
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = i + 1;
    qsort_r(numbers, count, sizeof *numbers, greater_first, (void *)values);
    for (int i = 0; i < CHOSEN_BY_EACH; i++)
        fates[numbers[i]] = FILE_IS_DESCRIBED;
    free(numbers);
    free((void *)values);
}

atomic_uchar *census_take(const struct run *run, const struct progress_sink *progress)
{
    uint32_t count = run_file_count(run);
    if (count <= DESCRIBED_FILES_MAX)
        return NULL;
    size_t size = ((size_t)count + 1) * sizeof(uint64_t);
    struct census census = {run, allocate(size), allocate(size)};
    parallel_run(&(struct parallel_work){run_size(run).streams, count_stream, take_nothing, &census,
                                         *progress});
    atomic_uchar *fates = allocate((size_t)count + 1);
    choose_greatest(fates, census.bytes, count);
    choose_greatest(fates, census.time_ns, count);
    return fates;
}
