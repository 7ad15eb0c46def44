/* What the files of the planner share. */
#pragma once

#include "common/base/string_map.h"
#include "replay/names/contents.h"
#include "replay/order/agenda.h"
#include "replay/order/meetings.h"
#include "replay/planner/planner.h"
#include "reports/reader/events.h"
#include "reports/reader/files.h"

struct planner {
    const struct run *run;
    struct tracks tracks;
    struct names names;
    struct contents contents;
    struct agenda agenda;
    struct circle job_circle;
    struct int_map rank_circles, processes;
    struct process *recent_process;
    struct process **players; /* the processes that have threads */
    size_t player_count;
    struct int_map classes;      /* of recent paths, by their hashes */
    struct string_map links;     /* where directories really are, by the names that the job gave */
    struct string_map omissions; /* how many calls, by the words for their kind */
    struct messages *messages;
    bool infers_meetings;
    struct interval time;
    int64_t last_call_end;
    uint64_t calls, threads, largest_transfer;
    double input_bytes_read, bytes_fetched;
    bool knows_fetches;
    int64_t recording_cost[2]; /* after any call, and after an open */
    struct buffer path, new_path, scratch;
};

struct process {
    struct planner *planner;
    uint64_t key, parent_key;
    uint32_t rank, place;
    struct int_map openings, threads; /* by descriptor, and by id */
    struct thread *recent_thread;
    struct track *last_track;
    uint32_t slots;
    struct mark latest;
    struct crowd origin; /* what came before its start, until it has a step of its own */
    struct crowd reaped; /* the last steps of children that have ended since that one */
    struct int_map collectives_entered;
    struct interval waits; /* its last wait for requests */
    int64_t held;          /* by its tracer, before its first step */
    bool uses_mpi, has_ended;
};

struct thread {
    struct process *process;
    struct track *track;
    struct attendee attendee;
    uint32_t *free_slots; /* that it closed, so it need wait for nobody to use them again */
    size_t free_slot_count, free_slot_room;
    bool has_just_opened;
    uint32_t requests, untimed_requests; /* under way */
    struct crowd *collective;            /* that it is in, or NULL */
    struct crowd *begun_collective;      /* a nonblocking one, or NULL */
};

/* An open file of one process. */
struct opening {
    struct content *content; /* NULL for one that is not the app's */
    uint64_t identity;       /* a descriptor may be closed unseen, and its number used again */
    uint32_t descriptors;
    uint32_t slot; /* 0 while it is only inherited */
    int64_t flags, position;
    bool has_locked;
    struct mark opened;
    struct crowd users;
};

/* A system call of the job, while it is planned. */
struct job_call {
    struct planner *planner;
    struct process *process;
    struct thread *thread; /* NULL until call_begin */
    const struct event *event;
    const struct call_record *record;
    struct interval span;
    int error;
    bool may_be_put_off;
    struct step step;
};

/* A call takes effect at some time within its span. It is planned at its start, unless its result
 * makes no sense then: another thread may be about to explain it. */
enum outcome {
    PLANNED,
    PUT_OFF,
};

/* processes.c */
struct process *process_of(struct planner *planner, const struct event *event);
void process_start(struct planner *planner, const struct event *event);
void process_end(struct process *process, int64_t time);
void process_note_held(struct process *process, const struct event *event);
void processes_release(struct planner *planner);
/* Makes a track for a thread that has none, with a first step at `time`. */
struct thread *thread_of(struct process *process, const struct record *record, int64_t time);
/* Once the call is known to be replayed, and before it waits for anything. */
struct track *call_begin(struct job_call *call);
/* Adds call->step. */
struct mark call_add_step(struct job_call *call);

/* calls.c */
void plan_system_call(struct process *process, const struct event *event);
void call_omit(struct job_call *call, const char *kind);
/* The size that a stat found, or -1. Sets *is_directory if it found one. */
int64_t call_status_size(const struct call_record *record, bool *is_directory);

/* openings.c */
void openings_inherit(struct process *child, const struct process *parent);
/* NULL if the call's descriptor is not one of the app's files. */
struct opening *opening_of(struct job_call *call);
/* For the call's new descriptor. Sets the step's slot, unless `content` is NULL. */
struct opening *opening_create(struct job_call *call, struct content *content, int64_t flags);
/* Opens it if it is only inherited, and sets the step's slot. */
void opening_prepare(struct job_call *call, struct opening *opening);
void opening_note_use(struct job_call *call, struct opening *opening, struct mark mark);
/* Returns false for a call that neither closes nor copies descriptors. */
bool openings_follow(struct job_call *call);
void openings_close_all(struct process *process, int64_t time);

/* named_calls.c */
enum outcome plan_named_call(struct job_call *call);

/* lookups.c */
bool path_is_the_apps(struct job_call *call, struct text path);
/* The name that the call used, or that its file has now. NULL if it is not one of the app's. */
struct name *call_find_name(struct job_call *call, bool is_directory);
struct name *call_find_new_name(struct job_call *call, const struct name *old);
/* For a name that the job has found: makes sure that the replay will. Returns the name to use. */
struct name *call_ensure_present(struct job_call *call, struct name *name);
struct name *call_ensure_parent(struct job_call *call, struct name *name);
/* The file that has the name, which must be present. */
struct content *call_content_of(struct job_call *call, struct name *name);
void name_await(struct job_call *call, struct name *name, bool changes);
void name_note_use(struct job_call *call, struct name *name, struct mark mark, bool changes);

/* file_calls.c */
/* Removes the name that a file of O_TMPFILE was given. */
void plan_end_of_unnamed(struct job_call *call, struct content *content);
enum outcome plan_file_call(struct job_call *call, struct opening *opening);
/* Adds call->step, which leaves the file with that size. */
struct mark call_add_resizing(struct job_call *call, struct content *content, int64_t size);
void content_note_write(struct planner *planner, struct content *content, struct mark mark,
                        struct interval range);

/* requests.c */
/* Adds call->step as an asynchronous request. `written` is empty unless it is a write. */
struct mark call_add_request(struct job_call *call, struct content *content,
                             struct interval written);
void requests_note_wait(struct job_call *call);
void requests_reap_all(struct thread *thread, int64_t time);

/* messages.c */
struct messages *messages_create(void);
/* Whether the calls in which ranks wait for each other were all logged. */
bool messages_are_known(const struct run *run);
void plan_library_call(struct process *process, const struct event *event);
void messages_destroy(struct messages *messages);

/* preparation.c */
/* Makes the first tracks, before any of the job's. */
void preparation_start(struct planner *planner);
void preparation_finish(struct planner *planner, uint32_t preparers, struct plan_facts *facts);
