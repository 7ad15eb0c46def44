#include "tracer/live/telling.h"

#include <limits.h>
#include <poll.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"

/* A reader that has stalled must not stall the rank. */
#define PATIENCE_NS SECOND_NS

static bool has_unread_bytes(void)
{
    struct stat status;
    int count = 0;
    return fstat(STDERR_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) &&
           ioctl(STDERR_FILENO, FIONREAD, &count) == 0 && count > 0;
}

void tell_through_launcher(const char *text)
{
    int64_t deadline = monotonic_ns() + PATIENCE_NS;
    for (size_t left = strlen(text); (left || has_unread_bytes()) && monotonic_ns() < deadline;) {
        struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
        if (poll(&output, left > 0, 1) <= 0)
            continue;
        ssize_t written = write(STDERR_FILENO, text, left < PIPE_BUF ? left : PIPE_BUF);
        if (written <= 0 && output.revents != POLLOUT)
            return;
        if (written > 0) {
            text += written;
            left -= written;
            deadline = monotonic_ns() + PATIENCE_NS;
        }
    }
}
