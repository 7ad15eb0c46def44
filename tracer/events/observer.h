/* Turns the calls of a rank's threads into records, through the descriptor model. Both engines feed
 * it, entries and exits of all threads in the order of their times. */
#pragma once

#include "filters/pattern.h"
#include "filters/stop_policy.h"
#include "tracer/events/actor.h"
#include "tracer/events/aio.h"
#include "tracer/events/blind_spots.h"
#include "tracer/events/catalog.h"
#include "tracer/events/mapped_files.h"
#include "tracer/events/uring.h"

/* A row of the syscall table, digested for the path that every event takes. */
struct call_plan {
    const struct syscall *row;
    bool observed;
    bool selected;
    bool is_plain_transfer; /* selected, and read, write, pread or pwrite */
    int16_t argument_count;
    int16_t fd_index, path_index, position_index; /* the first of each, or -1 */
};

struct pending_output {
    struct record record;
    size_t size;
    char bytes[RECORD_TEXT_MAX];
};

struct observer {
    const struct stop_policy *policy;
    struct pattern *path_filter; /* or NULL */
    bool sockets;
    struct journal *journal;
    struct blind_spots blind_spots;
    struct catalog catalog;
    struct request_queue requests; /* of io_submit */
    struct urings urings;
    struct mapped_files mapped_files;
    struct mapping_watch watch;
    bool watch_is_stale; /* in the recorders; whoever owns them copies it */
    struct pending_output output;
    bool has_given_up;  /* for lack of memory: calls are only counted, */
    int64_t lost_calls; /* here */
    /* Set when the recorder's hints may ask too little. Whoever owns them clears them all. */
    bool hints_are_stale;
    struct call_plan plans[SYSCALL_LIMIT];
};

/* Borrows its arguments. */
struct observer *observer_create(const struct stop_policy *policy, struct pattern *path_filter,
                                 bool sockets, struct journal *journal);
/* Accepts NULL. */
void observer_destroy(struct observer *observer);

/* actor->raw holds an observed call's inputs. One of the three ends below must follow. */
void observer_enter(struct observer *observer, struct actor *actor);
/* actor->raw holds its outputs too. */
void observer_exit(struct observer *observer, struct actor *actor);
/* The thread died in the call. */
void observer_abandon(struct observer *observer, struct actor *actor);
/* The call never ran. */
void observer_withdraw(struct observer *observer, struct actor *actor);

/* For a stopped thread whose process may be about to end or to execute another program; and for a
 * process that has. */
void observer_look_last(struct observer *observer, const struct actor *actor, int64_t now);
void observer_forget_memory(struct observer *observer, struct account *account);

/* Counts calls that ran but are not logged, if the user wants them counted. */
void observer_count(struct observer *observer, struct account *account, int number, int64_t count);

/* Records how many calls have been lost since the last time, if any. */
void observer_report_loss(struct observer *observer);
/* Whether --sockets and --path let a call on this file be logged. Accepts NULL. */
bool observer_wants_file(const struct observer *observer, struct open_file *file);
/* Whether it holds the app's own data, as far as its name tells. Accepts NULL. */
bool open_file_is_of_app(struct open_file *file);
/* A new reference to what the descriptor refers to, or NULL if that cannot be known. */
struct open_file *observer_find_file(struct observer *observer, struct actor *actor, int fd);
/* The actor's descriptors are used in ways that we cannot see: ask the kernel from now on. */
void observer_forget_files(struct observer *observer, struct actor *actor);
