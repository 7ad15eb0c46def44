/* Estimates what is touched and dirtied in the app's mapped files, from the kernel's smaps. Reading
 * that is slow, so it gets a fixed share of the run's time, and large mappings come first. */
#pragma once

#include "tracer/events/actor.h"
#include "tracer/shared/mapping_watch.h"

struct observer;

struct mapped_files {
    int64_t credit_ns, credited_at;
    uint32_t watchers[ADDRESS_FILTER_SIZE]; /* of each place in the filter */
};

void mapped_files_begin(struct observer *observer);
/* Call it for each process, now and then. */
void mapped_files_look(struct observer *observer, struct account *account, int64_t now);
/* For a process that is stopped, and is about to lose its memory. */
void mapped_files_look_last(struct observer *observer, const struct actor *actor, int64_t now);
void mapped_files_inherit(struct observer *observer, struct account *child,
                          const struct account *parent);
/* It has ended or executed another program. */
void mapped_files_forget(struct observer *observer, struct account *account);
/* Gives an msync the file that is mapped at its address. */
void mapped_files_name_synced(struct actor *actor);
