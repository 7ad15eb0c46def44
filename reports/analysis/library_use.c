#include "reports/analysis/library_use.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/reader/transfer.h"

enum {
    NESTING_MAX = 256
};

struct nest {
    size_t depth;
    struct nested_call {
        int64_t site;
        struct function_use *function;
    } calls[NESTING_MAX];
};

static bool is_mpi_io(const char *function)
{
    return strncmp(function, "MPI_File_", strlen("MPI_File_")) == 0;
}

static struct function_use *use_of_name(struct library_use *use, const char *name)
{
    struct string_entry *entry = string_map_enter(&use->names, text_of(name));
    if (!entry->value)
        entry->value =
            copy_bytes(&(struct function_use){.function = name}, sizeof(struct function_use));
    return entry->value;
}

static struct function_use *use_of(struct library_use *use, const struct site *site)
{
    struct function_use *function = int_map_get(&use->by_site, (uintptr_t)site);
    if (!function)
        int_map_put(&use->by_site, (uintptr_t)site, function = use_of_name(use, site->function));
    return function;
}

void library_use_add_counts(struct library_use *use, const struct stream *stream,
                            const struct record *counts)
{
    const struct site *site = site_find(&stream->sites, counts->site_counts.site);
    uint64_t calls = quantity(counts->site_counts.count),
             ns = quantity(counts->site_counts.time_ns);
    if (site->is_logged) {
        struct function_use *function = use_of(use, site);
        function->calls += calls;
        function->bytes += quantity(counts->site_counts.bytes);
        function->unsized += site_unsized_calls(site, counts);
        function->time_ns += ns;
    }
    if (!site->is_mpi)
        return;
    if (!use->rank_count || use->ranks[use->rank_count - 1].rank != stream->rank)
        ARRAY_APPEND(
            use->ranks, use->rank_count,
            (struct mpi_time){stream->rank, .traced_ns = stream->last_time - stream->first_time});
    struct mpi_time *rank = &use->ranks[use->rank_count - 1];
    rank->calls += calls;
    rank->time_ns += ns;
    rank->communication_ns += site_is_communication(site) ? ns : 0;
    rank->file_ns += is_mpi_io(site->function) ? ns : 0;
}

/* Without the calls that have ended before this one. */
static struct nest *nest_around(struct library_use *use, const struct record *record)
{
    struct nest *nest = int_map_enter(&use->nests, record->tid, sizeof *nest);
    while (nest->depth && nest->calls[nest->depth - 1].site != call_enclosing_site(&record->call))
        nest->depth--;
    return nest;
}

void library_use_add_call(struct library_use *use, const struct stream *stream,
                          const struct record *call)
{
    struct nest *nest = nest_around(use, call);
    int64_t site = call->call.arguments[LIBRARY_SITE];
    if (nest->depth < NESTING_MAX)
        nest->calls[nest->depth++] =
            (struct nested_call){site, use_of(use, site_find(&stream->sites, site))};
}

void library_use_add_system_call(struct library_use *use, const struct record *record,
                                 int64_t time_ns)
{
    const struct call_record *call = &record->call;
    const struct nest *nest = nest_around(use, record);
    enum transfer transfer = call_is_finished_transfer(call) ? call->transfer : TRANSFER_NONE;
    for (size_t i = 0; i < nest->depth; i++) {
        struct function_use *function = nest->calls[i].function;
        size_t first = 0;
        while (nest->calls[first].function != function)
            first++;
        if (first < i) /* it is recursive */
            continue;
        function->system_calls[transfer]++;
        function->system_bytes[transfer] += quantity(call->bytes);
        function->system_ns += time_ns;
    }
}

const struct function_use *library_use_next(const struct library_use *use, size_t *cursor)
{
    while (*cursor < use->names.count) {
        const struct function_use *function = use->names.entries[(*cursor)++]->value;
        const uint64_t *calls = function->system_calls;
        if (calls[TRANSFER_READ] || calls[TRANSFER_WRITE] ||
            (is_mpi_io(function->function) &&
             (function->bytes || function->unsized || calls[TRANSFER_NONE])))
            return function;
    }
    return NULL;
}

bool library_use_is_collective(const struct library_use *use)
{
    uint64_t bytes[2] = {0};
    for (size_t i = 0; i < use->names.count; i++) {
        const struct function_use *function = use->names.entries[i]->value;
        if (is_mpi_io(function->function))
            bytes[strstr(function->function, "_all") != NULL] += function->bytes;
    }
    return bytes[true] > bytes[false];
}

void library_use_merge(struct library_use *use, const struct library_use *of_rank)
{
    for (size_t i = 0; i < of_rank->names.count; i++) {
        const struct function_use *more = of_rank->names.entries[i]->value;
        struct function_use *sum = use_of_name(use, more->function);
        sum->calls += more->calls;
        sum->bytes += more->bytes;
        sum->unsized += more->unsized;
        sum->time_ns += more->time_ns;
        sum->system_ns += more->system_ns;
        for (int transfer = 0; transfer <= TRANSFER_WRITE; transfer++) {
            sum->system_calls[transfer] += more->system_calls[transfer];
            sum->system_bytes[transfer] += more->system_bytes[transfer];
        }
    }
    if (of_rank->rank_count)
        ARRAY_APPEND(use->ranks, use->rank_count, of_rank->ranks[0]);
}

void library_use_release(struct library_use *use)
{
    int_map_clear(&use->nests, free);
    string_map_clear(&use->names, free);
    int_map_clear(&use->by_site, NULL);
    free(use->ranks);
}
