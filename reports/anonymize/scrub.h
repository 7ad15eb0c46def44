/* Makes a record fit to publish. It starts from an empty record and takes only what is listed, so
 * a field that is added later comes out as 0 or absent until it has a place in scrub.c. */
#pragma once

#include "reports/anonymize/aliases.h"
#include "reports/reader/run.h"

struct scrubber;

struct scrubber *scrubber_create(const struct run *run, struct aliases *aliases);
/* Accepts NULL. */
void scrubber_destroy(struct scrubber *scrubber);

/* The result lasts until the next call. */
const struct record *scrub(struct scrubber *scrubber, const struct record *record);
/* The content of SET_APART_FILE for the records so far. The scrubber keeps its reference. */
json_t *scrubber_set_apart(const struct scrubber *scrubber);

/* Whether scrub.c has decided on the field at this offset, in a record that is no call. */
bool scrub_knows_field(enum record_kind kind, size_t at);
/* Adds a path that a reader will put together from several records to those that are set apart. */
void scrubber_classify(struct scrubber *scrubber, struct text path);
/* The kernel names a file system's type, but a FUSE server chooses what follows the dot. */
struct text scrub_type(struct text type);
