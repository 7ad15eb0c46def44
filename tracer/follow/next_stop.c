/* To find any stop, the kernel walks through all our tracees. SIGCHLD names one at once, but those
 * that come together merge into one signal, so a search must follow soon. */
#include "tracer/follow/next_stop.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

enum {
    THREADS_A_SEARCH = 64, /* that each stop pays for */
    QUIET_NS_A_THREAD = 100,
};

void stop_finder_expect(struct stop_finder *finder, pid_t tid)
{
    size_t at = 0;
    while (at < EXPECTED_THREADS - 1 && finder->expected[at] != tid)
        at++;
    memmove(finder->expected + 1, finder->expected, at * sizeof tid);
    finder->expected[0] = tid;
}

static bool has_stopped(pid_t tid, struct stop *stop)
{
    *stop = tid ? stop_peek(tid, false) : (struct stop){0};
    return stop->kind != STOP_NONE && stop->kind != STOP_NO_THREADS;
}

/* Returns false if no signal came in time. A signal may be of a stop that is over. */
static bool follow_signal(const sigset_t *child, long timeout_ns, struct stop *stop)
{
    siginfo_t info = {0};
    bool came =
        sigtimedwait(child, &info, &(struct timespec){.tv_nsec = timeout_ns}) > 0 || errno == EINTR;
    if (!has_stopped(info.si_pid, stop))
        *stop = (struct stop){0};
    return came;
}

static struct stop search(struct stop_finder *finder, size_t thread_count, bool may_sleep)
{
    struct stop found = stop_peek(ANY_THREAD, may_sleep);
    finder->stops_until_search = thread_count / THREADS_A_SEARCH;
    finder->may_have_more = found.kind != STOP_NONE;
    finder->finds += finder->may_have_more && !may_sleep;
    return found;
}

struct stop next_stop(struct stop_finder *finder, size_t thread_count)
{
    if (thread_count < THREADS_A_SEARCH)
        return stop_peek(ANY_THREAD, true);
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    if (!finder->hears_signals)
        finder->hears_signals = pthread_sigmask(SIG_BLOCK, &child, NULL) == 0;
    if (!finder->stops_until_search--)
        return search(finder, thread_count, false);
    struct stop stop;
    if (follow_signal(&child, 0, &stop))
        return stop;
    for (size_t i = 0; i < EXPECTED_THREADS; i++)
        if (has_stopped(finder->expected[i], &stop))
            return stop;
    if (finder->may_have_more)
        return search(finder, thread_count, false);
    return follow_signal(&child, (long)thread_count * QUIET_NS_A_THREAD, &stop)
               ? stop
               : search(finder, thread_count, true);
}
