/* The files of a run as the kernel knew them, across names, ranks and hosts. Each has a number,
 * from 1 in the order in which they were first opened. The first question reads the whole run. */
#pragma once

#include "common/base/buffer.h"
#include "reports/reader/run.h"

/* 0 if the run holds only names, as those of format 1 do. */
uint32_t run_file_count(const struct run *run);
/* The file that a call acted on, or 0 if that is not known. */
uint32_t run_file_of(const struct run *run, const struct stream *stream, const struct record *call);

struct whereabouts {
    struct text path;          /* with no symbolic link in it, as far as is known; may be absent */
    const struct mount *mount; /* on the host that used it; or NULL */
    uint64_t store;            /* equal on every host for one file system; 0 if unknown */
};

/* Where a file was when it was first opened. The path may be in `scratch`, here and below. */
struct whereabouts run_file_origin(const struct run *run, uint32_t number, struct buffer *scratch);
/* Where the name leads that a call used, for one whose file is not known. */
struct whereabouts run_name_whereabouts(const struct run *run, const struct stream *stream,
                                        const struct record *call, struct buffer *scratch);
/* Where the job left the file. Absent if it has no name left, or none that is known. */
struct text run_final_path(const struct run *run, uint32_t file, struct buffer *scratch);
