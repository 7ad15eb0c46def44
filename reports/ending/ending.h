/* RUN/ending.txt, and what SUMMARY and stderr say of how a job ended. */
#pragma once

#include "common/base/error.h"
#include "reports/reader/remarks.h"
#include "reports/reader/run.h"

#define ENDING_FILE "ending.txt"

struct ending { /* all zeros for a clean one */
    char *cause;
    struct remarks details;
    char *leftovers; /* a sentence, if messages or requests were left at MPI_Finalize */
};

/* Writes the file, or removes it if the job has ended cleanly. Returns 0 or -1. */
int ending_write(const struct run *run, const char *directory, struct ending *ending,
                 struct error *error);
void ending_release(struct ending *ending);
