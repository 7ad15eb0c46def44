/* The rank's io_urings. Each request on a file is fed to the observer as the system call that does
 * the same, by an actor of its own, from its submission until its completion is first seen. */
#pragma once

#include "tracer/events/actor.h"
#include "tracer/shared/uring.h"

struct observer;

struct urings { /* all zeros is none */
    struct uring **all;
    size_t count;
    uint32_t last_id;
    size_t waiting_opens;
    struct uring_request *spare_requests;
    bool views_are_stale; /* whoever owns the recorders' views clears them all */
};

/* Looks for completions that no call has shown. Before a stop is handled it need only be `quick`:
 * that finds the descriptors which the stopped call may use. */
void urings_look_around(struct observer *observer, int64_t now, bool quick);
/* For a thread that is stopped after io_uring_enter: lets its recorder make the next one. */
void urings_teach_view(struct actor *actor, struct uring_view views[URING_VIEWS]);
/* For a process that is stopped, and is about to lose its memory. */
void urings_look_last(struct observer *observer, const struct actor *actor, int64_t now);
/* It has ended or executed another program: no completion will be seen. */
void urings_forget_process(struct observer *observer, const struct account *account);
void urings_release(struct urings *urings);
