/* Descriptors of one process, shared by its threads. Knows nothing of ptrace. A descriptor that
 * is not in the table may still be open: the table is filled as descriptors are met. */
#pragma once

#include "tracer/model/open_file.h"

struct fd_table;

struct fd_table *fd_table_create(void);
struct fd_table *fd_table_share(struct fd_table *table);
/* Drops one sharer. Accepts NULL. */
void fd_table_release(struct fd_table *table);

/* Counts installs. Other threads run on during a fork, so take this as the fork begins. */
uint64_t fd_table_version(const struct fd_table *table);
/* Asked about each descriptor that changed while the kernel was copying the table. */
struct fork_witness {
    enum inheritance (*ask)(const void *context, int fd);
    const void *context;
};

/* A copy for a child whose fork began at `version`: both tables refer to the same open files, so
 * positions move together. `witness` may be NULL. */
struct fd_table *fd_table_fork(const struct fd_table *parent, uint64_t version,
                               const struct fork_witness *witness);

/* For a descriptor that is not in the table, and is about to be used. If a fork may have brought it
 * from an open file that we know, that file's position is no longer ours alone. Returns if so. */
bool fd_table_confirm_suspect(struct fd_table *table, int fd);

/* Borrowed; NULL if the descriptor is not in the table. */
struct open_file *fd_table_get(const struct fd_table *table, int fd);
/* Takes a reference of its own. A NULL file removes the entry. */
void fd_table_install(struct fd_table *table, int fd, struct open_file *file);
/* One past the highest descriptor that can be in the table. */
int fd_table_limit(const struct fd_table *table);

/* While a close is in progress, what /proc shows may be about to go. */
void fd_table_begin_close(struct fd_table *table, int fd);
void fd_table_end_close(struct fd_table *table);
bool fd_table_is_closing(const struct fd_table *table);

/* Borrows the recorder's FD_HINT_COUNT hints, to keep them up. NULL gives them back. */
void fd_table_use_hints(struct fd_table *table, uint8_t *hints);
/* Makes the hint agree with the entry. Only while a thread is stopped in a call on that
 * descriptor: otherwise the recorder is ahead of the table. */
void fd_table_publish_hint(struct fd_table *table, int fd);
