#include "tracer/fast/install.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/launch/proc.h"
#include "tracer/arch/recorder_image.h"
#include "tracer/fast/fast_path.h"
#include "tracer/fast/inject.h"
#include "tracer/fast/sites.h"
#include "tracer/fast/thread_ring.h"
#include "tracer/inspect/mappings.h"

#define POOL_NAME "lanltrace"
#define POOL_NAME_OFFSET (RECORDER_GUARDS_OFFSET - sizeof POOL_NAME)

void install_report_failure(struct fast_thread *thread, const char *reason)
{
    blind_spots_note(&thread->fast_path->feed.observer->blind_spots, thread->actor->account,
                     NOTE_NO_FAST_PATH, text_of(reason));
}

/* Each step returns NULL, or why there can be no fast path. */
static const char *map_code(struct fast_thread *thread, struct registers *registers)
{
    pid_t tid = thread->actor->tid;
    const uint64_t arguments[CALL_ARGUMENTS] = {
        RECORDER_ADDRESS, RECORDER_MAPPED_SIZE, PROT_READ | PROT_EXEC,
        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1};
    int64_t result = inject_call(tid, registers, SYSCALL_mmap, arguments);
    if ((uint64_t)result != RECORDER_ADDRESS)
        return result == -EEXIST ? "the recorder's address is taken"
                                 : "the recorder cannot be mapped";
    char image[RECORDER_SIZE] = {0};
    memcpy(image, recorder_code().data, recorder_code().size);
    memcpy(image + POOL_NAME_OFFSET, POOL_NAME, sizeof POOL_NAME);
    memcpy(image + RECORDER_CODE_SIZE, thread->fast_path->rules, sizeof thread->fast_path->rules);
    return mapping_write_code(tid, RECORDER_ADDRESS, image, sizeof image)
               ? NULL
               : "the program's code cannot be written";
}

static const char *create_file(struct fast_thread *thread, struct registers *registers)
{
    const uint64_t arguments[CALL_ARGUMENTS] = {RECORDER_ADDRESS + POOL_NAME_OFFSET, MFD_CLOEXEC};
    thread->space->pool_fd =
        inject_call(thread->actor->tid, registers, SYSCALL_memfd_create, arguments);
    return thread->space->pool_fd < 0 ? "no shared memory can be made" : NULL;
}

/* A failure here shows in the next step, so that the descriptor is closed in any case. */
static const char *map_pool(struct fast_thread *thread, struct registers *registers)
{
    struct space *space = thread->space;
    pid_t tid = thread->actor->tid;
    const uint64_t arguments[CALL_ARGUMENTS] = {POOL_ADDRESS, FIRST_UNITS * POOL_UNIT_SIZE,
                                                PROT_READ | PROT_WRITE,
                                                MAP_SHARED | MAP_FIXED_NOREPLACE, space->pool_fd};
    char path[PROC_PATH_SIZE];
    if ((uint64_t)inject_call(tid, registers, SYSCALL_mmap, arguments) == POOL_ADDRESS) {
        space->mapped_units = FIRST_UNITS;
        space->pool = pool_open(proc_path(path, tid, "fd/%d", space->pool_fd), POOL_UNIT_SIZE);
    }
    return NULL;
}

static const char *close_file(struct fast_thread *thread, struct registers *registers)
{
    if (thread->space->pool)
        recorder_set_ring(registers, 0);
    const uint64_t arguments[CALL_ARGUMENTS] = {thread->space->pool_fd};
    inject_call(thread->actor->tid, registers, SYSCALL_close, arguments);
    return thread->space->pool ? NULL : "no shared memory can be mapped";
}

void install_step(struct fast_thread *thread, struct registers *registers)
{
    static const char *(*const steps[])(struct fast_thread *, struct registers *) = {
        [SPACE_NEEDS_CODE] = map_code,
        [SPACE_NEEDS_FILE] = create_file,
        [SPACE_NEEDS_POOL] = map_pool,
        [SPACE_NEEDS_CLOSE] = close_file,
    };
    struct space *space = thread->space;
    const char *failure = steps[space->state](thread, registers);
    space->state = failure ? SPACE_RETIRED : space->state + 1;
    if (failure)
        install_report_failure(thread, failure);
}

bool install_retire(struct fast_thread *thread, const char *reason)
{
    if (!sites_restore(thread, 0, UINT64_MAX))
        return false;
    if (thread->space->state != SPACE_RETIRED)
        install_report_failure(thread, reason);
    thread->space->state = SPACE_RETIRED;
    for (struct fast_thread *other = thread->space->threads; other; other = other->next)
        fast_thread_force_stop(other, true); /* in case a site could not be put back */
    return true;
}

static bool guard_range(struct fast_thread *thread, uint64_t start, uint64_t size)
{
    const struct space *space = thread->space;
    uint64_t end = (start + size + getpagesize() - 1) & -getpagesize();
    uint64_t pool_end = POOL_ADDRESS + space->mapped_units * POOL_UNIT_SIZE;
    if ((start < pool_end && end > RECORDER_ADDRESS) || sites_have_stubs_in(space, start, end))
        return install_retire(thread, "the program changed the recorder's mappings");
    return sites_restore(thread, start, end);
}

static bool installs_filter(int number, const uint64_t *arguments)
{
    enum {
        SET_FILTER = 1 /* SECCOMP_SET_MODE_FILTER */
    };
    return (number == SYSCALL_prctl && (int)arguments[0] == PR_SET_SECCOMP && arguments[2]) ||
           (number == SYSCALL_seccomp && (int)arguments[0] == SET_FILTER && arguments[2]);
}

bool install_guard(struct fast_thread *thread, struct registers *registers)
{
    int number = registers_number(registers);
    const struct syscall *row = syscall_row(number);
    uint64_t arguments[CALL_ARGUMENTS];
    registers_arguments(registers, arguments);
    if (row->role == ROLE_CLONE)
        return monotonic_ns() >= thread->space->forks_wait_until;
    if (installs_filter(number, arguments)) {
        for (struct fast_thread *other = thread->space->threads; other; other = other->next)
            other->is_sandboxed = true;
        return install_retire(thread, "the program has a seccomp filter of its own");
    }
    if (recorder_conflicts_with(number, arguments) && !thread->gave_up_register) {
        if (!install_retire(thread, CPU_FEATURE_IS_TAKEN))
            return false;
        thread_ring_detach(thread);
        recorder_clear_ring(registers);
        thread->gave_up_register = true;
        registers_set(thread->actor->tid, registers);
    }
    if (!(row->traits & TRAIT_MEMORY) || row->arguments[1] != ARG_SIZE ||
        (row->role == ROLE_MAP && !(arguments[3] & MAP_FIXED)))
        return true;
    return guard_range(thread, arguments[0], arguments[1]) &&
           (number != SYSCALL_mremap || !(arguments[3] & MREMAP_FIXED) ||
            guard_range(thread, arguments[4], arguments[2]));
}
