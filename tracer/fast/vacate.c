#include "tracer/fast/vacate.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/resource.h>

#include "common/base/clock.h"
#include "tracer/arch/recorder_image.h"
#include "tracer/fast/inject.h"
#include "tracer/fast/install.h"
#include "tracer/fast/thread_ring.h"
#include "tracer/inspect/process_status.h"

/* For threads that get no time on a core. The call then fails as it did. */
#define PATIENCE_NS (5 * SECOND_NS)

static bool is_passed_for_us(const struct fast_thread *thread, int resource, const char *used,
                             uint64_t wanted)
{
    struct rlimit limit;
    if (prlimit(thread->actor->tid, resource, NULL, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return false;
    uint64_t total = process_status_bytes(thread->actor->tid, used) + wanted;
    return wanted <= limit.rlim_cur && total > limit.rlim_cur &&
           total - thread->space->mapped_units * POOL_UNIT_SIZE <= limit.rlim_cur;
}

bool vacate_for_call(struct fast_thread *thread, int64_t result)
{
    const struct raw_call *raw = &thread->actor->raw;
    if ((result != -ENOMEM && result != -EAGAIN) || !thread->space ||
        !thread->space->mapped_units || thread->has_tried_to_vacate)
        return false;
    uint64_t wanted = raw->arguments[1];
    if (raw->number == SYSCALL_mremap)
        wanted = raw->arguments[2] - raw->arguments[1];
    bool maps = raw->number == SYSCALL_mmap || raw->number == SYSCALL_mremap;
    bool is_ours =
        raw->number == SYSCALL_mlockall
            ? is_passed_for_us(thread, RLIMIT_MEMLOCK, "\nVmSize:", 0)
            : maps && (result == -ENOMEM
                           ? is_passed_for_us(thread, RLIMIT_AS, "\nVmSize:", wanted)
                           : is_passed_for_us(thread, RLIMIT_MEMLOCK, "\nVmLck:", wanted));
    thread->has_tried_to_vacate = is_ours;
    thread->vacates_until = is_ours ? monotonic_ns() + PATIENCE_NS : 0;
    return is_ours;
}

/* A thread that may be in the recorder leaves it at its next stop. Returns true once all have. */
static bool take_rings(struct fast_thread *stopped)
{
    struct space *space = stopped->space;
    bool are_gone = true;
    for (struct fast_thread *thread = space->threads; thread; thread = thread->next) {
        if (thread == stopped || thread->is_watched)
            thread_ring_detach(thread);
        if (thread->reader && !space->is_being_vacated) {
            thread->was_interrupted = true;
            ptrace(PTRACE_INTERRUPT, thread->actor->tid, NULL, NULL);
        }
        are_gone &= !thread->reader;
    }
    space->is_being_vacated = true;
    return are_gone;
}

void vacate_step(struct fast_thread *thread, struct registers *registers)
{
    struct space *space = thread->space;
    bool is_empty = install_retire(thread, "the program needs the memory that the rings took") &&
                    take_rings(thread);
    if (!thread->reader && !thread->gave_up_register)
        recorder_set_ring(registers, 0);
    if (is_empty || monotonic_ns() > thread->vacates_until)
        thread->vacates_until = 0;
    if (is_empty && space->mapped_units) {
        const uint64_t arguments[CALL_ARGUMENTS] = {POOL_ADDRESS,
                                                    space->mapped_units * POOL_UNIT_SIZE};
        inject_call(thread->actor->tid, registers, SYSCALL_munmap, arguments);
        space->mapped_units = 0;
    } else {
        registers_rewind(registers);
        registers_set(thread->actor->tid, registers);
    }
}
