/* What each role of the syscall table does to the model and adds to the call's records. */
#pragma once

#include "tracer/events/observer.h"

enum call_ending {
    CALL_RETURNED,
    CALL_ABANDONED, /* raw.result is UNKNOWN */
    CALL_NEVER_RAN, /* raw.result is an error */
};

typedef void enter_effect(struct observer *observer, struct actor *actor);
typedef void leave_effect(struct observer *observer, struct actor *actor, enum call_ending ending);

struct role_effects {
    enter_effect *enter; /* either may be NULL */
    leave_effect *leave;
};

extern const struct role_effects role_effects[ROLE_COUNT];

/* transfers.c */
enter_effect transfer_enter, copy_enter, seek_enter;
leave_effect transfer_leave, seek_leave;
/* aio.c */
enter_effect aio_submit_enter;
leave_effect aio_submit_leave, aio_reap_leave, aio_destroy_leave;

/* Gives the thread a descriptor table of its own, as exec and unshare do. */
void actor_unshare_files(struct actor *actor);
