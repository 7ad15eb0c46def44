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
/* names.c */
enter_effect root_enter;
leave_effect naming_leave, root_leave, mount_leave;
/* Before the role's own, for any call with a path that has returned. */
void names_leave(struct observer *observer, struct actor *actor, const struct call_plan *plan);
/* For a stopped thread, from /proc: its working directory, and its root and mounts. */
void actor_relearn_directory(struct actor *actor);
void actor_change_view(struct observer *observer, struct actor *actor);
/* Spells a name from /proc as the actor would. Accepts NULL. */
void actor_move_into_root(const struct actor *actor, struct open_file *file);
/* aio.c */
enter_effect aio_submit_enter;
leave_effect aio_submit_leave, aio_reap_leave, aio_destroy_leave;
/* uring_setup.c, uring_enter.c */
enter_effect uring_enter_enter, uring_register_enter;
leave_effect uring_setup_leave, uring_enter_leave, uring_register_leave;
void uring_notice_mapping(struct observer *observer, const struct actor *actor,
                          struct uring *uring);
void urings_before_unmapping(struct observer *observer, const struct actor *actor);
/* mapped_files.c */
enter_effect mapped_files_before_change;
leave_effect remap_leave;
void mapped_files_add(struct observer *observer, struct actor *actor);

/* Gives the thread a descriptor table of its own, as exec and unshare do. */
void actor_unshare_files(struct actor *actor);
