/* The names in a replay's directory, as they are at one moment of the job.
 *
 * Every path that a plan holds is spelled here, from names that have no slash and are neither ".."
 * nor that of the control directory. That, and links which only ever lead to ".", keep a replay
 * inside its directory whatever the run says. */
#pragma once

#include "common/base/buffer.h"
#include "replay/order/crowd.h"

enum name_state {
    NAME_UNSEEN, /* it may have been there before the job */
    NAME_ABSENT,
    NAME_PRESENT,
};

struct name {
    struct name *parent, *first_parent; /* now, and before any rename; NULL at the top */
    const char *text, *first_text;
    uint32_t serial;
    enum name_state state;
    bool was_there, is_directory, is_symlink, has_children;
    uint64_t store; /* as in a file's whereabouts */
    struct content *content;
    struct mark changed;
    struct crowd users; /* of it, and of all below it, since then */
};

struct names {
    struct name *top, *control;
    struct name **all; /* a first parent comes before its children */
    size_t count;
    struct int_map by_place, store_numbers;
    struct buffer scratch;
};

void names_start(struct names *names);
/* Takes any bytes. The same path on another file system is another name, unless it is a directory.
 */
struct name *names_find(struct names *names, struct text path, uint64_t store, bool is_directory);
struct name *names_child(struct names *names, struct name *parent, struct text text);
/* The same for a name with "~" and a suffix after it. */
struct name *names_beside(struct names *names, const struct name *name, const char *suffix);
/* One like that, which has not been used yet. */
struct name *names_invent(struct names *names, struct name *parent, struct text text);

/* Returns what stands in its place afterwards: an absent name with nothing below it. */
struct name *names_clear(struct names *names, struct name *name);
/* Each takes the other's place, with all that is below it. */
void names_exchange(struct names *names, struct name *a, struct name *b);
bool name_is_within(const struct name *name, const struct name *directory);

/* The path from the replay's directory, now or before the job. It lasts as long as `path` does. */
const char *name_path(const struct name *name, struct buffer *path);
const char *name_first_path(const struct name *name, struct buffer *path);
void names_release(struct names *names);
