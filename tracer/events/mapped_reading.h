/* One reading of a process's smaps. */
#pragma once

#include "tracer/events/observer.h"

/* Brings its mappings of the app's files up to date, and records what is new. */
void mapped_files_read(struct observer *observer, struct account *account, pid_t tid, int64_t now);
/* A RECORD_MAPPED that says nothing yet. */
struct record mapped_record(const struct account *account, const struct file_mapping *mapping);
