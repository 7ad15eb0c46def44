/* Places to be stuck in. No rank calls MPI_Init, so that many start quickly. */
#include <poll.h>
#include <pthread.h>
#include <sys/syscall.h>

#include "test/workloads/scenario.h"

/* The statement after a call keeps it from becoming a jump. */
#define OWN_FRAME __attribute__((noinline))
#define STAY() __asm__ volatile("" ::: "memory")

/* From the function's own frame, by a libc function that saves no register. */
#define WAIT()                                                                                     \
    while (forever)                                                                                \
    syscall(waiting_call, &(uint64_t){0}, NULL, NULL,                                              \
            waiting_call == SYS_ppoll ? 0 : sizeof(uint64_t))

static volatile int forever = 1;
#ifdef SYS_pause
static long waiting_call = SYS_pause;
#else
static long waiting_call = SYS_ppoll;
#endif

static int own_rank(void)
{
    const char *rank = getenv("PMI_RANK");
    return rank ? (int)strtol(rank, NULL, 10) : 0;
}

static OWN_FRAME void rest(void)
{
    while (forever)
        pause(); /* line:pause */
}

static inline __attribute__((always_inline)) void folded(void)
{
    rest(); /* line:folded */
    STAY();
}

static OWN_FRAME void inlining(void)
{
    folded(); /* line:inlining */
    STAY();
}

/* Leaves the stack below it full of frames that have ended, called directly and by pointer. */
static OWN_FRAME void litter(int depth)
{
    void (*volatile again)(int) = litter;
    if (depth % 2)
        litter(depth - 1);
    else if (depth)
        again(depth - 1);
    STAY();
}

static OWN_FRAME void fixed_array(void)
{
    char unwritten[3000];
    __asm__ volatile("" ::"r"(unwritten) : "memory");
    WAIT();
}

static OWN_FRAME void sized_at_run_time(void)
{
    char *unwritten = __builtin_alloca(3000 + forever);
    __asm__ volatile("" ::"r"(unwritten) : "memory");
    WAIT();
}

static OWN_FRAME void realigned(void)
{
    _Alignas(64) char aligned[200];
    char *unwritten = __builtin_alloca(3000 + forever);
    __asm__ volatile("" ::"r"(aligned), "r"(unwritten) : "memory");
    WAIT();
}

/* Each rank waits in a frame that only a frame pointer can unwind, over old return addresses. */
static OWN_FRAME void littered(void)
{
    void (*volatile by_pointer[])(void) = {fixed_array, sized_at_run_time, realigned};
    int rank = own_rank() % 6;
    litter(200);
    if (rank == 0)
        fixed_array();
    else if (rank == 1)
        sized_at_run_time();
    else if (rank == 2)
        realigned();
    else
        by_pointer[rank % 3]();
    STAY();
}

/* The same, in a call that a stop would fail. */
static OWN_FRAME void fragile(void)
{
    waiting_call = SYS_rt_sigtimedwait;
    littered();
    STAY();
}

static OWN_FRAME void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        rest();
    STAY();
}

static OWN_FRAME void deep(void)
{
    descend(50000);
    STAY();
}

static OWN_FRAME void on_signal(int signal)
{
    (void)signal;
    rest();
    STAY();
}

static OWN_FRAME void handler(void)
{
    handle_signal(SIGUSR1, on_signal, 0);
    handle_signal(SIGTERM, on_signal, 0);
    while (forever)
        pause();
}

static OWN_FRAME void *helper_thread(void *unused)
{
    rest();
    STAY();
    return unused;
}

static OWN_FRAME void threads(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, helper_thread, NULL) == 0);
    while (forever)
        pause();
}

static OWN_FRAME void compute(void)
{
    while (forever)
        STAY();
}

static OWN_FRAME void phases(void)
{
    while (forever) {
        usleep(7000);
        CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, 5000}) == 0);
    }
}

enum phase {
    READING,
    SOLVING
};

struct cell {
    short x;
    double weight;
    int sign : 3;
};

static OWN_FRAME void solve(int parity, const char *title, enum phase phase)
{
    static long calls = -7;
    struct cell cell = {3, 0.25, -1};
    unsigned sizes[10] = {1, 2, 3};
    bool is_last = own_rank() == 3;
    void *nothing = NULL;
    __asm__ volatile("" ::"m"(parity), "m"(title), "m"(phase), "m"(calls), "m"(cell), "m"(sizes),
                     "m"(is_last), "m"(nothing));
    while (forever)
        pause();
}

static OWN_FRAME void variables(void)
{
    solve(own_rank() % 2, "heat <\"2d\">\n", SOLVING);
    STAY();
}

/* When optimised, `kept` is only in a register. */
static OWN_FRAME void in_register(void)
{
    int kept = own_rank() + 40;
    while (forever) {
        poll(NULL, 0, 1000 * 1000);
        __asm__ volatile("" : "+r"(kept));
    }
}

OWN_FRAME void forgets(int passed);
OWN_FRAME void jumps(int passed);

void forgets(int passed)
{
    forever = passed;
    WAIT();
}

void jumps(int passed)
{
    forgets(passed + 1);
}

/* When optimised, only this function's calls tell what `passed` was, and one of them misleads. */
static OWN_FRAME void arguments(void)
{
    if (own_rank() == 0)
        forgets(41);
    else
        jumps(7);
    STAY();
}

static OWN_FRAME void opening(void)
{
    CHECK(open("a <b>&\"c\"\n", O_RDONLY) >= 0);
}

SCENARIOS(SCENARIO(rest), SCENARIO(inlining), SCENARIO(littered), SCENARIO(deep), SCENARIO(handler),
          SCENARIO(threads), SCENARIO(compute), SCENARIO(phases), SCENARIO(variables),
          SCENARIO(opening), SCENARIO(fragile), SCENARIO(in_register), SCENARIO(arguments))
