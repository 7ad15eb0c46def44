#include "tracer/model/fd_table.h"

#include <stdlib.h>

#include "common/base/memory.h"

/* Descriptors above the kernel's usual ceiling are looked up in /proc at each use. */
enum {
    FD_TABLE_MAX = 1024 * 1024
};

struct fd_entry {
    struct open_file *file;
    uint64_t version;
    struct open_file *suspect; /* in place of `file`: it may have been inherited */
};

struct fd_table {
    struct fd_entry *entries;
    int limit;
    int sharers;
    int closes_in_progress;
    uint64_t version;
    uint8_t *hints;
};

struct fd_table *fd_table_create(void)
{
    struct fd_table *table = allocate(sizeof *table);
    table->sharers = 1;
    return table;
}

struct fd_table *fd_table_share(struct fd_table *table)
{
    table->sharers++;
    return table;
}

void fd_table_release(struct fd_table *table)
{
    if (!table || --table->sharers > 0)
        return;
    for (int fd = 0; fd < table->limit; fd++) {
        open_file_release(table->entries[fd].file);
        open_file_release(table->entries[fd].suspect);
    }
    free(table->entries);
    free(table);
}

uint64_t fd_table_version(const struct fd_table *table)
{
    return table->version;
}

static void install_suspect(struct fd_table *table, int fd, struct open_file *file)
{
    fd_table_install(table, fd, file);
    table->entries[fd] = (struct fd_entry){.suspect = file};
}

bool fd_table_confirm_suspect(struct fd_table *table, int fd)
{
    struct open_file *suspect = fd >= 0 && fd < table->limit ? table->entries[fd].suspect : NULL;
    if (suspect)
        suspect->foreign = true;
    return suspect;
}

struct fd_table *fd_table_fork(const struct fd_table *parent, uint64_t version,
                               const struct fork_witness *witness)
{
    struct fd_table *table = fd_table_create();
    for (int fd = 0; fd < parent->limit; fd++) {
        struct fd_entry entry = parent->entries[fd];
        enum inheritance inherited = INHERITED_SAME;
        if (entry.file && entry.version > version)
            inherited = witness ? witness->ask(witness->context, fd) : INHERITED_UNKNOWN;
        if (entry.suspect || inherited == INHERITED_UNKNOWN)
            install_suspect(table, fd, entry.suspect ? entry.suspect : entry.file);
        else if (inherited == INHERITED_SAME)
            fd_table_install(table, fd, entry.file);
    }
    return table;
}

struct open_file *fd_table_get(const struct fd_table *table, int fd)
{
    return fd >= 0 && fd < table->limit ? table->entries[fd].file : NULL;
}

void fd_table_install(struct fd_table *table, int fd, struct open_file *file)
{
    if (fd < 0 || fd >= FD_TABLE_MAX || (fd >= table->limit && !file))
        return;
    if (fd >= table->limit) {
        int limit = fd + fd / 2 + 16;
        table->entries = reallocate(table->entries, limit * sizeof *table->entries);
        memset(table->entries + table->limit, 0, (limit - table->limit) * sizeof *table->entries);
        table->limit = limit;
    }
    struct fd_entry replaced = table->entries[fd];
    table->entries[fd] = (struct fd_entry){open_file_retain(file), ++table->version, NULL};
    open_file_release(replaced.file);
    open_file_release(replaced.suspect);
}

int fd_table_limit(const struct fd_table *table)
{
    return table->limit;
}

void fd_table_begin_close(struct fd_table *table, int fd)
{
    table->closes_in_progress++;
    fd_table_install(table, fd, NULL);
}

void fd_table_end_close(struct fd_table *table)
{
    table->closes_in_progress--;
}

bool fd_table_is_closing(const struct fd_table *table)
{
    return table->closes_in_progress > 0;
}

void fd_table_use_hints(struct fd_table *table, uint8_t *hints)
{
    table->hints = hints;
}

void fd_table_publish_hint(struct fd_table *table, int fd)
{
    if (!table->hints || fd < 0 || fd >= FD_HINT_COUNT)
        return;
    const struct open_file *file = fd_table_get(table, fd);
    enum fd_hint hint = file ? open_file_hint(file) : HINT_STOP;
    table->hints[fd] = hint == HINT_STOP ? hint
                                         : hint | (file->is_stdout ? HINT_OUTPUT : 0) |
                                               (file->app_verdict < 0 ? HINT_SET_APART : 0);
}
