/* What `lanltrace doctor` checks. Each check describes what it found and, unless all is well, how
 * to mend it. */
#pragma once

#include "common/base/error.h"

enum verdict {
    VERDICT_OK,
    VERDICT_WARNING, /* jobs are traced, but more slowly or with less */
    VERDICT_PROBLEM, /* jobs cannot be traced */
};

struct examination {
    const char *launcher; /* as the user named it, or NULL for the first that is on PATH */
    const char *scratch;  /* a private directory, or NULL if none could be made */
    struct error finding; /* of the latest check */
};

/* Sets the finding, and returns `verdict`. */
#define CONCLUDE(examination, verdict, ...)                                                        \
    (error_set(&(examination)->finding, __VA_ARGS__), (verdict))

/* host.c */
enum verdict examine_ptrace(struct examination *examination);
enum verdict examine_seccomp(struct examination *examination);
enum verdict examine_descriptor_limit(struct examination *examination);
enum verdict examine_process_limit(struct examination *examination);
enum verdict examine_spool(struct examination *examination);
enum verdict examine_clock(struct examination *examination);

/* trial.c */
enum verdict examine_fast_path(struct examination *examination);

/* mpi.c */
enum verdict examine_launcher(struct examination *examination);
enum verdict examine_compiler(struct examination *examination);
