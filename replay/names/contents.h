/* What files hold at one moment of the job: their sizes, who wrote which parts, and what must have
 * been there before the job began. */
#pragma once

#include "replay/names/names.h"

struct content {
    struct name *name, *other_name; /* either may be NULL */
    struct name *first_name;
    uint32_t holders;     /* its names and open files */
    uint32_t number;      /* the reader's, or 0 */
    uint32_t first_place; /* of the rank that met it first */
    bool may_be_input;    /* it may be older than the job, and has not been cut since */
    bool is_input, is_read;
    bool is_measured; /* a call has told its whole size */
    bool is_unnamed;  /* the job gave it no name, so its first one goes with its last descriptor */
    int64_t size, first_size, written, appended, space;
    struct mark resized, extended;
    struct crowd writers, readers, end_readers, lockers;
};

struct contents { /* all zeros is none */
    struct int_map by_number;
    struct content **inputs;
    size_t input_count;
    double space, most_space; /* beyond that of the inputs */
};

/* Gives the name a new, empty file. */
struct content *content_create(struct name *name, uint32_t place, bool may_be_input);
void content_set_number(struct contents *contents, struct content *content, uint32_t number);
void content_add_name(struct content *content, struct name *name);
void content_remove_name(struct contents *contents, struct name *name);
/* Ends one hold. */
void content_let_go(struct contents *contents, struct content *content);

/* Whether a file that is seen to have this size is thereby shown to be an input. */
bool content_is_surprising(const struct content *content, int64_t size);
void content_note_size(struct contents *contents, struct content *content, int64_t size);
void content_make_input(struct contents *contents, struct content *content);
/* After a write of so many bytes that ended at `end`. */
void content_grow(struct contents *contents, struct content *content, int64_t end, int64_t bytes);
void content_truncate(struct contents *contents, struct content *content, int64_t size);
void contents_release(struct contents *contents, const struct names *names);
