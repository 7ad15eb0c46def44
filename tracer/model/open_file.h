/* An open file description: its name and position, shared by dup and fork. */
#pragma once

#include <stdint.h>

#include "common/format/record.h"
#include "tracer/shared/fd_hint.h"

enum file_kind {
    FILE_UNTRIED, /* no transfer has shown yet which of the next three it is */
    FILE_SEEKABLE,
    FILE_DEVICE, /* accepts lseek but stays at 0, as /dev/zero */
    FILE_STREAM,
    FILE_TRAFFIC, /* a socket or an event descriptor */
};

struct open_file {
    struct text name;
    int64_t id;              /* of its RECORD_FILE, or 0 */
    uint64_t renames_before; /* how many its view had seen when its name was true */
    int64_t position;        /* or UNKNOWN */
    struct uring *uring;     /* that it is, or NULL */
    enum file_kind kind;
    int references;
    int movers; /* calls in progress that use the position */
    bool raced; /* more than one since there were last none */
    bool appends;
    bool read_only;
    bool foreign; /* not opened under our eyes, or shared with code that we cannot follow */
    bool is_stdout;
    bool is_in_memory; /* on tmpfs or the like */
    bool is_probed;    /* the kernel has been asked which file it is */
    /* A socket's calls stop until one shows whether the launcher is at its other end. */
    int8_t looks_left;
    bool leads_to_launcher;
    int8_t app_verdict;  /* whether it is one of the app's own files, as the next */
    int8_t path_verdict; /* --path's, cached: 0 until known, then 1 or -1 */
};

/* The kernel's positions around a call: UNKNOWN if not asked, -errno if it has none. */
struct asked_positions {
    int64_t before, after;
};

/* What a child has at one of its parent's descriptors. */
enum inheritance {
    INHERITED_UNKNOWN,
    INHERITED_NOTHING,
    INHERITED_SAME,
};

/* Just opened with these flags, with one reference. Copies the name, which may be absent. */
struct open_file *open_file_create(struct text name, int flags);
/* Drops a reference. Accepts NULL. */
void open_file_release(struct open_file *file);

static inline struct open_file *open_file_retain(struct open_file *file)
{
    if (file)
        file->references++;
    return file;
}

static inline int64_t open_file_id(const struct open_file *file)
{
    return file ? file->id : 0;
}

static inline bool open_file_is_watched(const struct open_file *file)
{
    return file->looks_left || file->leads_to_launcher;
}

enum fd_hint open_file_hint(const struct open_file *file);

/* A call that uses the position begins; one of the three ends below must follow. Returns the
 * offset that a transfer will have if nothing races with it, or UNKNOWN. */
int64_t open_file_begin_move(struct open_file *file);
/* Returns the offset at which `bytes` were moved, or UNKNOWN. */
int64_t open_file_end_transfer(struct open_file *file, int64_t bytes, bool appended,
                               struct asked_positions asked);
/* `result` is lseek's. */
void open_file_end_seek(struct open_file *file, int64_t result);
/* The call never returned: it may have moved the position by any amount. */
void open_file_abandon_move(struct open_file *file);
