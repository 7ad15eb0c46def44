/* Finds the calls whose results tracing may have changed, or that the model needs more of. */
#include <errno.h>
#include <sys/socket.h>

#include "tracer/recorder/recorder.h"

enum {
    PAGE = 4096,
    PIPE_SIZE = 16 * PAGE,
};

static int64_t message_size(struct ring *ring, uint64_t address)
{
    const struct msghdr *message = (const struct msghdr *)address;
    return sum_iovec(ring, (uint64_t)message->msg_iov, message->msg_iovlen);
}

/* Programs ask for more than a file has. Into a file, the kernel copies by pipefuls of pages, and
 * looks for signals only between them. */
static bool is_copy_to_end_of_file(const struct recorded_call *call)
{
    int64_t moved = call->ring->result;
    return call->rule->role == ROLE_COPY && (moved < PIPE_SIZE || moved % PAGE) &&
           (!(call->rule->traits & TRAIT_TARGET_FIRST) || position_of(call->arguments[0]) >= 0);
}

/* How much the call must move unless something wakes it; 0 if it may stop at any point. */
static int64_t expected_size(const struct recorded_call *call)
{
    const struct recorder_rule *rule = call->rule;
    const uint64_t *arguments = call->arguments;
    bool reads = rule->traits & TRAIT_READS_ALL;
    if (reads ? rule->role == ROLE_READ && call->ring->hint != HINT_DEVICE
              : !(rule->traits & TRAIT_WRITES_ALL))
        return 0;
    if (rule->role == ROLE_AIO_REAP)
        return (int64_t)arguments[1];
    /* Backwards, because the flags come after the size. */
    for (int i = CALL_ARGUMENTS - 1; i > 0; i--) {
        if (rule->arguments[i] == ARG_MESSAGE_FLAGS && reads && !(arguments[i] & MSG_WAITALL))
            return 0;
        if (rule->arguments[i] == ARG_SIZE)
            return arguments[i] < INT64_MAX ? (int64_t)arguments[i] : INT64_MAX;
    }
    return rule->arguments[1] == ARG_MESSAGE ? message_size(call->ring, arguments[1])
                                             : sum_iovec(call->ring, arguments[1], arguments[2]);
}

/* A signal that another thread took, or the tracer's own stop, may have woken the call. Had this
 * thread got a signal, the tracer would have taken it out of here by now. */
static bool may_be_cut_short(const struct recorded_call *call)
{
    int64_t result = call->ring->result;
    return result == -EINTR || (call->rule->traits & TRAIT_FRAGILE && result > 0 &&
                                result < expected_size(call) && !is_copy_to_end_of_file(call));
}

bool ended_as_untraced(const struct recorded_call *call)
{
    const struct recorder_rule *rule = call->rule;
    const struct mmsghdr *messages = (const struct mmsghdr *)call->arguments[1];
    int64_t result = call->ring->result;
    if (rule->traits & TRAIT_MEMORY) /* our own memory counts towards the job's limits */
        return result != -ENOMEM && result != -EAGAIN;
    if (rule->traits & TRAIT_SENDS_FILES)
        for (int64_t i = 0; i < messages_sent(rule->arguments, result); i++)
            if (messages[i].msg_hdr.msg_controllen)
                return false;
    return !may_be_cut_short(call);
}
