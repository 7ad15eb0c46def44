/* The places from which a run's ranks called library functions, or were found to do I/O. Ranks
 * share them. */
#pragma once

#include "common/base/error.h"
#include "common/base/int_map.h"
#include "common/base/string_map.h"
#include "common/format/snapshot.h"

#define SITES_FILE "sites.json"

struct record;
struct run;

struct site {
    size_t index;
    unsigned depth; /* how many frames it has */
    char *function; /* needs no escapes in any format */
    bool is_mpi, is_logged, is_caller, is_of_io;
    unsigned through;          /* the THROUGH_ traits */
    const struct site *caller; /* the next frame up, which has a lower index; or NULL */
    struct code_module module; /* an empty path for generated code */
    uint64_t offset;
    char *location; /* any bytes; NULL until reports/call_sites/location.h has found it */
};

struct sites {
    struct string_map by_place; /* of struct site */
    bool has_library_calls;
    struct json_t *saved; /* locations that were found when the run was finished */
};

/* Fills run->sites, and each stream's map of them. Returns 0 or -1. */
int sites_load(struct run *run, const char *directory, struct error *error);
void sites_unload(struct sites *sites);

/* A stand-in if the stream has lost the record that describes it. `by_id` may be NULL. */
const struct site *site_find(const struct int_map *by_id, int64_t id);

/* Whether its calls are MPI's, other than its start and its I/O: those may wait for other ranks. */
bool site_is_communication(const struct site *site);
/* How many calls of a RECORD_SITE_COUNTS have no known size. Only MPI's are ever decoded. */
uint64_t site_unsized_calls(const struct site *site, const struct record *counts);

static inline struct site *site_at(const struct sites *sites, size_t index)
{
    return sites->by_place.entries[index]->value;
}
