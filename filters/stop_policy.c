#include "filters/stop_policy.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "filters/arch/native.h"

#define STOP SCMP_ACT_TRACE(0)

bool stop_policy_observes(const struct stop_policy *policy, int number)
{
    if (policy->logged.selected[number])
        return true;
    const struct syscall *row = syscall_row(number);
    switch (row->role) {
    case ROLE_NONE:
        return false;
    case ROLE_READ: /* if it can move the file's position; with flags, an offset of -1 means that */
        return syscall_find_argument(row, ARG_POSITION, 0) < 0 ||
               syscall_find_argument(row, ARG_RW_FLAGS, 0) >= 0;
    case ROLE_AIO_SUBMIT:
    case ROLE_AIO_REAP:
    case ROLE_AIO_DESTROY:
        return policy->logged.selected[SYSCALL_io_submit];
    case ROLE_REMAP:
        return policy->logged.selected[SYSCALL_mmap] ||
               policy->logged.selected[SYSCALL_io_uring_enter];
    default:
        return true;
    }
}

bool stop_policy_samples(const struct stop_policy *policy, int number)
{
    const struct syscall *row = syscall_row(number);
    int first = row->arguments[0];
    if (!policy->logged.selected[number] || row->role == ROLE_EXEC)
        return false;
    return row->role == ROLE_AIO_SUBMIT || row->role == ROLE_URING_ENTER ||
           (!(row->traits & TRAIT_SOCKET) &&
            (first == ARG_FD || first == ARG_DIRFD || first == ARG_PATH));
}

static bool guards_recorder(const struct stop_policy *policy, int number)
{
    int traits = syscall_row(number)->traits;
    bool remaps = traits & TRAIT_MEMORY && number != SYSCALL_brk && number != SYSCALL_madvise;
    return policy->fast_path && (remaps || (traits & TRAIT_CONTROL));
}

static int add_rule(scmp_filter_ctx filter, const struct stop_policy *policy, int number)
{
    const struct syscall *row = syscall_row(number);
    int native = syscall_to_native(number);
    if (native < 0)
        return 0;
    if (policy->logged.selected[number] && number == SYSCALL_ppoll)
        return seccomp_rule_add(filter, STOP, native, 1, SCMP_A5(SCMP_CMP_NE, FREE_WAIT_MARK, 0));
    if (policy->logged.selected[number] || guards_recorder(policy, number))
        return seccomp_rule_add(filter, STOP, native, 0);
    /* Only a shared mapping can hide writes to a file. */
    int flags = syscall_find_argument(row, ARG_MAP_FLAGS, 0);
    if (flags >= 0)
        return seccomp_rule_add(filter, STOP, native, 1,
                                SCMP_CMP(flags, SCMP_CMP_MASKED_EQ, MAP_SHARED, MAP_SHARED));
    /* MPI libraries spin on these with no timeout, and then nothing can interrupt them. */
    int timeout = syscall_find_argument(row, ARG_TIMEOUT_MS, 0);
    if (timeout >= 0)
        return seccomp_rule_add(filter, STOP, native, 1, SCMP_CMP(timeout, SCMP_CMP_NE, 0, 0));
    if (stop_policy_observes(policy, number) || (row->traits & TRAIT_FRAGILE) ||
        number == SYSCALL_restart_syscall)
        return seccomp_rule_add(filter, STOP, native, 0);
    return 0;
}

/* Returns the number of instructions, or -errno. */
static ssize_t export_rules(const struct stop_policy *policy, struct sock_filter *instructions,
                            size_t capacity)
{
    scmp_filter_ctx filter = seccomp_init(policy->count_uncaptured ? STOP : SCMP_ACT_ALLOW);
    int ends[2] = {-1, -1};
    ssize_t status =
        filter && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? 0 : -errno;
    /* 32-bit calls stop too, so that the run can say that it missed them. */
    if (status == 0)
        status = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, STOP);
    if (status == 0 && policy->count_uncaptured)
        status = seccomp_rule_add(filter, SCMP_ACT_ALLOW, syscall_to_native(SYSCALL_ppoll), 1,
                                  SCMP_A5(SCMP_CMP_EQ, FREE_WAIT_MARK, 0));
    for (int number = 0; !policy->count_uncaptured && number < SYSCALL_OUT_OF_RANGE; number++)
        if (status == 0)
            status = add_rule(filter, policy, number);
    if (status == 0)
        status = seccomp_export_bpf(filter, ends[0]);
    if (status == 0)
        status = read(ends[1], instructions, capacity * sizeof *instructions);
    seccomp_release(filter);
    for (int i = 0; i < 2 && ends[i] >= 0; i++)
        close(ends[i]);
    return status < 0 ? status : status / (ssize_t)sizeof *instructions;
}

int stop_policy_compile(const struct stop_policy *policy, struct sock_fprog *program,
                        struct error *error)
{
    /* libseccomp cannot match an address. */
    const uint32_t address = offsetof(struct seccomp_data, instruction_pointer);
    const struct sock_filter allow_recorder[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, address + sizeof address),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, policy->recorder_calls_start >> 32, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, address),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, (uint32_t)policy->recorder_calls_start, 0, 2),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, (uint32_t)policy->recorder_calls_end, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    size_t prefix = policy->fast_path ? COUNT_OF(allow_recorder) : 0;
    program->filter = allocate(BPF_MAXINSNS * sizeof *program->filter);
    memcpy(program->filter, allow_recorder, prefix * sizeof *allow_recorder);
    ssize_t count = export_rules(policy, program->filter + prefix, BPF_MAXINSNS - prefix);
    if (count <= 0)
        return error_set(error, "cannot compile the seccomp filter: %s", strerror((int)-count));
    program->len = prefix + count;
    return 0;
}
