/* Signals that land at every instruction of the recorder. Each prints what the trace must hold. */
#include <execinfo.h>
#include <setjmp.h>

#define WITH_MACHINE_STATE
#include "test/workloads/arch/this_cpu.h"
#include "test/workloads/scenario.h"

enum {
    SIGNALS_WANTED = 1500,
    PERIOD_US = 70,
};

static volatile long signals_seen;
static int main_file, handler_file;
static sigjmp_buf loop_start;

/* One shot at a time, so that the main loop runs however slow delivery is. */
static void arm(void)
{
    long period = signals_seen % 2 ? PERIOD_US : PERIOD_US + signals_seen; /* for slow machines */
    if (signals_seen < SIGNALS_WANTED)
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = period}, NULL);
}

static void write_in_handler(int signal)
{
    (void)signal;
    CHECK(write(handler_file, "h", 1) == 1);
    signals_seen++;
    arm();
}

static void handler_writes(void)
{
    main_file = create_file("main");
    handler_file = create_file("handler");
    handle_signal(SIGALRM, write_in_handler, 0);
    arm();
    long rounds = 0;
    for (char byte; signals_seen < SIGNALS_WANTED; rounds++) {
        CHECK(write(main_file, "m", 1) == 1 && getppid() > 0);
        int fd = open("main", O_RDONLY);
        CHECK(read(fd, &byte, 1) == 1 && close(fd) == 0);
    }
    printf("%ld\n", rounds);
}

static void jump_out(int signal)
{
    (void)signal;
    signals_seen++;
    siglongjmp(loop_start, 1);
}

static void handler_jumps(void)
{
    main_file = create_file("main");
    handle_signal(SIGALRM, jump_out, 0);
    sigsetjmp(loop_start, 1);
    arm();
    while (signals_seen < SIGNALS_WANTED)
        CHECK(write(main_file, "m", 1) == 1);
}

static void *outermost;

static void check_backtrace(int signal)
{
    (void)signal;
    void *frames[32];
    int count = backtrace(frames, 32);
    CHECK(count > 3 && frames[count - 1] == outermost);
    signals_seen++;
    arm();
}

static void handler_unwinds(void)
{
    /* On aarch64, the linker's stubs for a plain call have no rules for unwinding. */
    __typeof__(write) *volatile put = write;
    __typeof__(read) *volatile get = read;
    void *frames[32];
    outermost = frames[backtrace(frames, 32) - 1];
    main_file = create_file("main");
    handle_signal(SIGALRM, check_backtrace, 0);
    arm();
    for (int round = 0; signals_seen < SIGNALS_WANTED || round < SIGNALS_WANTED * 2; round++)
        CHECK(put(main_file, "m", 1) == 1 && get(main_file, frames, 1) == 0);
}

static void registers_survive(void)
{
    main_file = create_file("main");
    handler_file = create_file("handler");
    handle_signal(SIGALRM, write_in_handler, 0);
    arm();
    long rounds = 0;
    for (; signals_seen < SIGNALS_WANTED; rounds++) {
        struct machine_state in;
        struct machine_state out;
        for (size_t i = 0; i < sizeof in / sizeof(uint64_t); i++)
            ((uint64_t *)&in)[i] = (uint64_t)random() << 20 ^ random();
        in.registers[0] = main_file;
        in.registers[1] = 1;
        in.registers[2] = SEEK_CUR;
        in.flags = possible_flags(in.flags);
        seek_with_state(&in, &out);
        CHECK(memcmp(&in, &out, sizeof in) == 0);
    }
    CHECK(lseek(main_file, 0, SEEK_CUR) == 2 * rounds);
    printf("%ld\n", 2 * rounds + 1);
}

SCENARIOS(SCENARIO(handler_writes), SCENARIO(handler_jumps), SCENARIO(handler_unwinds),
          SCENARIO(registers_survive))
