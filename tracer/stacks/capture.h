/* Takes a snapshot of one process. It reads memory and /proc, and neither stops nor wakes a thread;
 * it loads no symbols, and holds nothing once it has finished.
 *
 *     struct capture *capture = capture_begin(pid, rank, host, parts);
 *     for each thread, the one that stands for the rank first:
 *         if (thread_view_of_blocked(tid, &view) != THREAD_IS_BLOCKED ||
 *             !capture_add_blocked(capture, &view))
 *             stop it, and capture_add_stopped(capture, thread_view_of_registers(...));
 *     struct snapshot *snapshot = capture_finish(capture);
 */
#pragma once

#include "common/format/snapshot.h"
#include "tracer/stacks/thread_view.h"

struct capture;

/* Reads the process's state, memory and CPU time. Of `parts`, only those of variables matter
 * here: the caller chooses the threads. */
struct capture *capture_begin(pid_t pid, uint32_t rank, const char *host, unsigned parts);
/* For a thread that stays stopped meanwhile. */
void capture_add_stopped(struct capture *capture, const struct thread_view *view);
/* For a view from thread_view_of_blocked, whose registers the caller may have corrected. Adds
 * nothing, and returns false, if the thread has run since; or if the view says that it may be
 * stopped, and its other registers would tell more. */
bool capture_add_blocked(struct capture *capture, const struct thread_view *view);
/* For adding what is not a stack. */
struct snapshot *capture_snapshot(struct capture *capture);
/* Says why something is missing. The first reason is kept. */
void capture_note_trouble(struct capture *capture, const char *trouble);
/* Destroys the capture. The caller owns the result. */
struct snapshot *capture_finish(struct capture *capture);
