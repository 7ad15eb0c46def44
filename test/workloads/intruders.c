/* Programs that touch what the fast path relies on. Each writes its files 8 bytes at a time. */
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "cpu.h"
#include "test/workloads/arch/this_cpu.h"
#include "test/workloads/scenario.h"
#include "tracer/shared/fd_hint.h"
#include "tracer/shared/ring.h"

static int fd;

static void write_some(void)
{
    if (!fd)
        fd = create_file("f");
    for (int i = 0; i < 100; i++)
        CHECK(write(fd, "12345678", 8) == 8);
}

static void loads_library(void)
{
    write_some();
    for (int round = 0; round < 4; round++) {
        void *library = dlopen(getenv("PLUGIN"), RTLD_NOW);
        CHECK(library);
        long (*plugin_write)(int, const void *, long);
        *(void **)&plugin_write = dlsym(library, "plugin_write");
        for (int i = 0; i < 100; i++)
            CHECK(plugin_write(fd, "12345678", 8) == 8);
        CHECK(dlclose(library) == 0);
    }
}

static void generates_code(void)
{
    static const char code[] = WRITE_CODE;
    write_some();
    char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page + 1000, code, sizeof code);
    __builtin___clear_cache(page, page + 4096);
    CHECK(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
    long (*generated_write)(int, const void *, long);
    *(void **)&generated_write = page + 1000;
    for (int i = 0; i < 100; i++)
        CHECK(generated_write(fd, "12345678", 8) == 8);
    CHECK(memcmp(page + 1000, code, sizeof code) == 0);
}

/* A library that is about to hook a function must find it as it was built. */
static void hooks_libc(void)
{
    char *code = dlsym(RTLD_NEXT, "write");
    char before[128];
    memcpy(before, code, sizeof before);
    write_some();
    CHECK(mprotect(code - (uintptr_t)code % getpagesize(), 2UL * getpagesize(),
                   PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    write_some();
    CHECK(memcmp(before, code, sizeof before) == 0);
}

static char *write_code, write_as_built[128];
static atomic_bool is_done;
static atomic_int forks;

static void protect_write(int protection)
{
    CHECK(mprotect(write_code - (uintptr_t)write_code % getpagesize(), 2UL * getpagesize(),
                   protection) == 0);
}

static void unprotect_and_compare(void)
{
    protect_write(PROT_READ | PROT_WRITE | PROT_EXEC);
    CHECK(memcmp(write_as_built, write_code, sizeof write_as_built) == 0);
}

static void *fork_until_done(void *unused)
{
    while (!is_done) {
        pid_t child = fork();
        if (child == 0) {
            unprotect_and_compare();
            _exit(0);
        }
        await_success(child);
    }
    return unused;
}

/* Code that is put back during a fork may or may not reach the child, which must have it too. */
static void hooks_libc_while_forking(void)
{
    write_code = dlsym(RTLD_NEXT, "write");
    memcpy(write_as_built, write_code, sizeof write_as_built);
    pthread_t forker;
    CHECK(pthread_create(&forker, NULL, fork_until_done, NULL) == 0);
    for (int round = 0; round < 300; round++) {
        write_some();
        unprotect_and_compare();
        protect_write(PROT_READ | PROT_EXEC);
    }
    is_done = true;
    CHECK(pthread_join(forker, NULL) == 0);
}

static void *fork_at_full_speed(void *unused)
{
    while (!is_done) {
        pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0); /* libc's would take turns */
        if (child == 0)
            _exit(0);
        await_success(child);
        forks++;
    }
    return unused;
}

/* Some thread is always forking, until the code has been put back. */
static void hooks_libc_in_fork_storm(void)
{
    enum {
        FORKERS = 48,
        BALLAST = 64 << 20
    };
    char *ballast = mmap(NULL, BALLAST, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(madvise(ballast, BALLAST, MADV_NOHUGEPAGE) == 0);
    memset(ballast, 1, BALLAST);
    write_code = dlsym(RTLD_NEXT, "write");
    memcpy(write_as_built, write_code, sizeof write_as_built);
    pthread_t forkers[FORKERS];
    is_done = true; /* libc takes other paths once there has been a thread */
    CHECK(pthread_create(forkers, NULL, fork_at_full_speed, NULL) == 0 &&
          pthread_join(*forkers, NULL) == 0);
    is_done = false;
    write_some();
    for (int i = 0; i < FORKERS; i++)
        CHECK(pthread_create(&forkers[i], NULL, fork_at_full_speed, NULL) == 0);
    while (forks < FORKERS)
        usleep(1000);
    unprotect_and_compare();
    is_done = true;
    for (int i = 0; i < FORKERS; i++)
        CHECK(pthread_join(forkers[i], NULL) == 0);
}

/* As a run-time system does that gives its own light threads their own storage. */
static void sets_thread_register(void)
{
    static uint64_t own[1024];
    uint64_t *middle = own + 512;
    uint64_t for_libc = RINGS_HAVE_KEYS ? get_thread_register() : (uint64_t)middle;
    write_some();
    for (int i = 0; i < 100; i++) {
        set_thread_register((uint64_t)middle);
        CHECK(write_from_here(fd, "12345678", 8) == 8 && get_thread_register() == (uint64_t)middle);
        set_thread_register(for_libc);
        CHECK(write(fd, "12345678", 8) == 8);
    }
    CHECK(!own[0] && memcmp(own, own + 1, sizeof own - sizeof *own) == 0);
}

static void uses_shadow_stack(void)
{
    write_some();
    ask_for_shadow_stack();
    write_some();
}

/* With no room below its stack pointer. */
static void write_at_stack_end(void)
{
    for (int i = 0; i < 100; i++)
        write_from_here(fd, "12345678", 8);
}

static void fills_stack(void)
{
    size_t page = getpagesize();
    char *guard = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ucontext_t outer, inner;
    write_some();
    CHECK(mprotect(guard, page, PROT_NONE) == 0 && getcontext(&inner) == 0);
    inner.uc_stack = (stack_t){.ss_sp = guard + page, .ss_size = 96};
    inner.uc_link = &outer;
    makecontext(&inner, write_at_stack_end, 0);
    CHECK(swapcontext(&outer, &inner) == 0 && lseek(fd, 0, SEEK_CUR) == 1600);
}

#ifdef __x86_64__
static void uses_gs(void)
{
    write_some();
    uint64_t base = 1;
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0 && base == 0);
    static uint64_t own[1] = {42};
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, own) == 0);
    write_some();
    pid_t child = fork();
    uint64_t value;
    __asm__ volatile("mov %%gs:0, %0" : "=r"(value));
    CHECK(value == 42);
    if (child == 0)
        _exit(0);
    await_success(child);
}

#define OWN_SCENARIOS , SCENARIO(uses_gs)
#else
#define OWN_SCENARIOS
#endif

static void takes_address(void)
{
    write_some();
    CHECK(mmap((void *)RECORDER_ADDRESS, 1 << 24, PROT_NONE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
    write_some();
}

/* Its filter kills it for lseek, which the recorder would use on the new file. */
static void sandboxes_itself(void)
{
    write_some();
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_lseek, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
    fd = open("f", O_WRONLY | O_APPEND);
    write_some();
}

/* The tracer can then no longer write its code. */
static void hides_and_sandboxes_itself(void)
{
    write_some();
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
    sandboxes_itself();
}

static void overwrites_ring(void)
{
    write_some();
    struct ring *ring = (struct ring *)(POOL_ADDRESS + FD_HINT_COUNT);
    CHECK(ring->self == (uintptr_t)ring);
    ring->head = UINT64_MAX / 2;
    write_some();
}

SCENARIOS(SCENARIO(loads_library), SCENARIO(generates_code), SCENARIO(hooks_libc),
          SCENARIO(uses_shadow_stack), SCENARIO(sets_thread_register), SCENARIO(fills_stack),
          SCENARIO(takes_address), SCENARIO(sandboxes_itself), SCENARIO(overwrites_ring),
          SCENARIO(hooks_libc_while_forking), SCENARIO(hooks_libc_in_fork_storm),
          SCENARIO(hides_and_sandboxes_itself) OWN_SCENARIOS)
