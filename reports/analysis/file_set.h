/* Which struct file each call counts for: the file's own if the run knows it, else its name's. */
#pragma once

#include "common/base/buffer.h"
#include "reports/analysis/census.h"
#include "reports/analysis/file.h"
#include "reports/analysis/scope.h"

struct file_set { /* all zeros but the first three at first */
    const struct run *run;
    const struct scope *scope;
    atomic_uchar *fates; /* from the census, or NULL */
    struct file **all;   /* in the order that they were met */
    size_t count;
    struct int_map by_number;
    struct string_map by_name; /* it also holds the paths of the others */
    struct string_map folded;
    struct int_map folded_names; /* by hash */
    struct buffer scratch;
};

struct file *file_set_enter(struct file_set *set, const struct stream *stream,
                            const struct record *call);
/* The set's own file for one of another set. If it has none, it takes that one over. */
struct file *file_set_adopt(struct file_set *set, struct file *file);
/* NULL if it was never entered. */
const struct file *file_set_find(const struct file_set *set, const struct stream *stream,
                                 const struct record *call);
/* Frees the files too, but for those that were replaced by NULL. */
void file_set_release(struct file_set *set);

/* Where the job left it; absent if it was removed. It may be in `scratch`. A run that knows only
 * names cannot say. */
struct text file_final_path(const struct run *run, const struct file *file, struct buffer *scratch);
/* The name that its user would look for, for the caller to free. */
char *file_display_name(const struct run *run, const struct file *file);
/* The same before it is made fit to show. It may be in `scratch`. */
struct text file_shown_path(const struct run *run, const struct file *file, struct buffer *scratch);
