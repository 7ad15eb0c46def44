/* Counts the instructions that a rewritten site adds to one write, by stepping through them. A
 * traced process cannot be stepped, so this sets a recorder up in a child of its own. */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "test/workloads/arch/this_cpu.h"
#include "tracer/arch/recorder_image.h"
#include "tracer/arch/site_code.h"
#include "tracer/fast/recorder_rules.h"
#include "tracer/shared/fd_hint.h"

#define RING ((struct ring *)(POOL_ADDRESS + FD_HINT_COUNT))
#define CODE ((uint8_t *)(POOL_ADDRESS + (1 << 20)))

enum {
    SITE_FUNCTION = 1024,
    STUB = 2048,
    SIZE = 4096,
};

static void set_up_recorder(int fd)
{
    if (mmap((void *)RECORDER_ADDRESS, 2 << 20, PROT_READ | PROT_WRITE | PROT_EXEC,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
        err(1, "cannot map the recorder");
    struct stop_policy policy = {.logged.selected[SYSCALL_write] = true};
    memcpy((void *)RECORDER_ADDRESS, recorder_code().data, recorder_code().size);
    recorder_rules_fill((void *)(RECORDER_ADDRESS + RECORDER_CODE_SIZE), &policy);
    RING->entry = recorder_entry(false);
    RING->self = (uint64_t)RING;
    RING->stack_top = (uint64_t)(RING->stack + RING_STACK_WORDS);
    RING->hints = POOL_ADDRESS;
    RING->limit = RING_CAPACITY_MAX;
    RING->uses_cycles = true;
    ((uint8_t *)POOL_ADDRESS)[fd] = HINT_QUIET;
}

static void rewrite_site(void)
{
    size_t site = SITE_FUNCTION + WRITE_CODE_SITE;
    struct code_window window = {.address = (uint64_t)CODE + site - CODE_BEFORE_SITE,
                                 .size = CODE_WINDOW_SIZE,
                                 .site = CODE_BEFORE_SITE};
    memcpy(window.original, (void *)window.address, window.size);
    memcpy(window.present, window.original, window.size);
    struct site_code code;
    if (!site_code_plan(&code, &window, SYSCALL_write, (uint64_t)CODE + STUB))
        errx(1, "cannot rewrite the site");
    memcpy(CODE + STUB, code.stub, sizeof code.stub);
    memcpy((void *)code.jump.address, code.jump.after, code.jump.size);
}

/* Those of the function with the site, and of all that it leads to. */
static int count_steps(int fd, uint64_t expected_head)
{
    __builtin___clear_cache((char *)RECORDER_ADDRESS, (char *)CODE + SIZE);
    pid_t child = fork();
    if (child == 0) {
        static const char bytes[SIZE];
        long (*write_there)(int, const void *, long);
        *(void **)&write_there = CODE + SITE_FUNCTION;
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        raise(SIGSTOP);
        _exit(write_there(fd, bytes, SIZE) != SIZE || RING->head != expected_head);
    }
    int status, steps = 0;
    struct registers registers;
    waitpid(child, &status, 0);
    registers_get(child, &registers);
    recorder_set_ring(&registers, (uint64_t)RING);
    registers_set(child, &registers);
    while (ptrace(PTRACE_SINGLESTEP, child, NULL, NULL) == 0 && waitpid(child, &status, 0) > 0 &&
           registers_get(child, &registers))
        steps += registers_address(&registers) - RECORDER_ADDRESS < 2 << 20;
    if (status != 0)
        errx(1, "the call was not recorded");
    return steps;
}

int main(void)
{
    int fd = open("/dev/null", O_WRONLY);
    if (fd < 0)
        err(1, "cannot open /dev/null");
    set_up_recorder(fd);
    memset(CODE, 0x90, SIZE); /* where instructions differ in length, a nop */
    memcpy(CODE + SITE_FUNCTION, WRITE_CODE, sizeof WRITE_CODE - 1);
    int plain = count_steps(fd, 0);
    rewrite_site();
    printf("instructions added to a write: %d\n",
           count_steps(fd, sizeof(struct ring_record)) - plain);
    return 0;
}
