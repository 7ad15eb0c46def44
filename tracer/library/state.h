/* What the files of this folder share. */
#pragma once

#include "common/base/string_map.h"
#include "tracer/library/groups.h"
#include "tracer/library/library.h"
#include "tracer/stacks/address_space.h"

struct address_range {
    uint64_t start, end;
};

static inline bool range_has(struct address_range range, uint64_t address)
{
    return address - range.start < range.end - range.start;
}

enum interposer_stage {
    INTERPOSER_NAMED,    /* the dynamic linker is yet to ask for it */
    INTERPOSER_OPEN,     /* and is mapping it */
    INTERPOSER_ANCHORED, /* and is about to close it */
    INTERPOSER_READY,
    INTERPOSER_FAILED,
};

/* The interposer in one address space. */
struct interposer {
    int users;
    enum interposer_stage stage;
    struct address_range linker, code;
    uint64_t debug_entry, debug_value; /* the dynamic entry that names it, and what belongs there */
    struct pool_slot *image;           /* the first of the pool whose other slots the threads get */
    uint64_t state, stubs;             /* addresses */
    struct interposer_settings settings;
    uint32_t function_count;
    bool tracks_mpi;
    enum mpi_flavor
        flavor;            /* the settings have it once they have all the functions that it needs */
    struct int_map parked; /* logged calls whose threads have changed stacks, by their frames */
};

struct library {
    struct function_selection *selection;
    const char *run_directory;
    char *interposer_path; /* as the app knows it; there is a file only beside a core */
    struct fast_path *fast_path;
    struct observer *observer;
    const struct ring_clock *clock;
    struct slot_reader **readers;
    size_t reader_count;
    struct groups groups;
    struct string_map sites;    /* of struct call_site, by place; an id is its index plus one */
    struct int_map mpi_modules; /* by the hash of a path */
    const char *last_loss;
    unsigned call_depth;
    bool has_attribute_callbacks; /* which MPI_Finalize runs, and which may communicate */
    /* Kept between questions, which come in bursts. */
    struct address_space *space;
    pid_t space_tid;
};

/* library.c */
void library_note(const struct library_thread *thread, const char *reason);
/* Marks the run as incomplete. `cause` is a constant. */
void library_report_loss(const struct library_thread *thread, const char *cause);
struct address_space *library_address_space(const struct library_thread *thread);
void library_forget_address_space(struct library *library);

/* loader.c */
/* Just after exec: has the dynamic linker load the interposer. Returns NULL, or why it cannot. */
const char *loader_name_interposer(struct interposer *interposer, const char *path, pid_t tid);
/* For a call that the dynamic linker makes. Returns true if it is for the interposer. */
bool loader_take_call(struct library_thread *thread, struct registers *registers);

/* symbols.c */
/* Points the selected symbols of the library that has this code at stubs, unless that is done. */
void symbols_redirect(struct library_thread *thread, uint64_t code_address);
bool module_belongs_to_mpi(struct library *library, const struct loaded_module *module);

/* consult.c: returns the answer. */
int64_t consult_answer(struct library_thread *thread, const uint64_t arguments[CALL_ARGUMENTS]);
