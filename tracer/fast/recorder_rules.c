#include "tracer/fast/recorder_rules.h"

#include "tracer/shared/file_probe.h"

#include <fcntl.h>
#include <limits.h>

#include "tracer/shared/fd_hint.h"

size_t recorder_copy_size(enum argument_type type)
{
    switch (type) {
    case ARG_PATH:
    case ARG_STRING:
        return PATH_MAX;
    case ARG_OPEN_HOW:
        return 3 * sizeof(uint64_t);
    case ARG_IOVEC:
    case ARG_OFFSET_POINTER:
        return sizeof(int64_t);
    case ARG_FCNTL_VALUE:
        return sizeof(struct flock);
    case ARG_STAT:
    case ARG_STATX:
        return sizeof(struct file_status);
    default:
        return 0;
    }
}

static struct recorder_rule make_rule(const struct syscall *row, bool observed)
{
    struct recorder_rule rule = {
        .action = observed ? ACTION_RECORD : ACTION_COUNT,
        .role = row->role,
        .traits = row->traits,
        .position_index = syscall_find_argument(row, ARG_POSITION, 0),
        .room = sizeof(struct ring_record),
    };
    if (row->traits & TRAIT_STOPS)
        rule.action = ACTION_STOP;
    bool transfers = row->role == ROLE_READ || row->role == ROLE_WRITE;
    if (rule.action == ACTION_RECORD && transfers && row->arguments[1] == ARG_BUFFER)
        rule.plain_hints = rule.position_index < 0 ? 1U << HINT_QUIET : UINT8_MAX ^ 1U << HINT_STOP;
    for (int i = 0; i < CALL_ARGUMENTS; i++) {
        enum argument_type type = rule.arguments[i] = row->arguments[i];
        if (type == ARG_FD || type == ARG_DIRFD)
            rule.fd_mask |= 1U << i;
        if (recorder_copy_size(type)) {
            rule.memory_mask |= 1U << i;
            rule.room += sizeof(uint64_t) + recorder_copy_size(type);
        }
    }
    if (row->role == ROLE_OPEN)
        rule.room += sizeof(uint64_t) + sizeof(struct file_probe);
    if (row->role == ROLE_COPY) /* the second position, before and after */
        rule.room += 4 * sizeof(uint64_t);
    return rule;
}

void recorder_rules_fill(struct recorder_rule rules[SYSCALL_LIMIT],
                         const struct stop_policy *policy)
{
    for (int number = 0; number < SYSCALL_LIMIT; number++) {
        rules[number] = make_rule(syscall_row(number), stop_policy_observes(policy, number));
        rules[number].is_sampled = stop_policy_samples(policy, number);
    }
}
