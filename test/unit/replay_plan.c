/* What a replay would take on other storage, for runs whose times are made up. In these runs a byte
 * takes a nanosecond, so a million take a millisecond. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "common/base/memory.h"
#include "filters/syscall.h"
#include "test/support/plan_model.h"
#include "test/support/synthetic_run.h"

enum {
    RANKS_MAX = 20,
    SLOWER = 10,
};

static struct synthetic_run *run;
static struct synthetic_stream streams[RANKS_MAX];
static int rank_count;

static void add_at(int rank, int64_t microseconds, struct record record)
{
    streams[rank].time = SYNTHETIC_START + microseconds * 1000;
    synthetic_add(&streams[rank], record);
}

static void start(int ranks, bool uses_mpi)
{
    run = synthetic_run_create(NULL);
    rank_count = ranks;
    for (int rank = 0; rank < ranks; rank++) {
        streams[rank] = synthetic_stream_start(run, rank, ranks, "n1", 0);
        if (uses_mpi)
            add_at(rank, 0, synthetic_transfer("write", "/dev/shm/mpich_shar_tmp1", 0, 0));
    }
}

static void move_at(int rank, const char *call, const char *path, int64_t at, int64_t microseconds)
{
    struct record transfer = synthetic_transfer(call, path, 0, microseconds * 1000);
    transfer.call.duration = microseconds * 1000;
    add_at(rank, at, transfer);
}

/* To a file of the rank's own. Both times are in milliseconds. */
static void write_at(int rank, int64_t at, int64_t milliseconds)
{
    char path[32];
    snprintf(path, sizeof path, "/scratch/%d", rank);
    move_at(rank, "pwrite64", path, at * 1000, milliseconds * 1000);
}

static void end_at(int64_t milliseconds)
{
    for (int rank = 0; rank < rank_count; rank++) {
        streams[rank].time = SYNTHETIC_START + milliseconds * MILLISECOND_NS;
        synthetic_stream_end(&streams[rank]);
    }
    synthetic_run_save(run);
}

/* To the microsecond, since a replay takes the cost of recording off each pause. */
static void assert_end(bool is_fast, int64_t ns_a_byte, int64_t milliseconds)
{
    assert_int_equal((plan_model_play(run->directory, is_fast, ns_a_byte) + 500) / 1000,
                     milliseconds * 1000);
}

/* In milliseconds: on the same storage, on slower, on one that takes no time, and with --fast. */
static void assert_ends(int64_t same, int64_t slower, int64_t instant, int64_t fast)
{
    end_at(same);
    assert_end(false, 1, same);
    assert_end(false, SLOWER, slower);
    assert_end(false, 0, instant);
    assert_end(true, 1, fast);
    synthetic_run_remove(run);
}

static void ranks_that_take_turns_stretch_one_after_another(void **state)
{
    (void)state;
    start(RANKS_MAX, false);
    for (int rank = 0; rank < RANKS_MAX; rank++)
        write_at(rank, 100 + 10 * rank, 10);
    assert_ends(400, 2200, 200, 200);
}

/* Another rank is the slow one each time, so no rank's own calls add up to the job's time. */
static void checkpoints_wait_for_their_slowest_rank(void **state)
{
    (void)state;
    start(RANKS_MAX, true);
    for (int step = 0; step < 4; step++)
        for (int rank = 0; rank < RANKS_MAX; rank++)
            write_at(rank, 100 + 120 * step, rank == step ? 20 : 1);
    assert_ends(580, 1300, 500, 80);
}

static void ranks_without_mpi_keep_their_own_time(void **state)
{
    (void)state;
    start(2, false);
    for (int step = 0; step < 2; step++)
        for (int rank = 0; rank < 2; rank++)
            write_at(rank, 100 + 120 * step, rank == step ? 20 : 1);
    assert_ends(240, 429, 219, 21);
}

static void a_steady_stream_holds_nobody_up(void **state)
{
    (void)state;
    start(2, true);
    for (int i = 0; i < 1000; i++)
        move_at(0, "pwrite64", "/scratch/stream", 100 * i, 100);
    write_at(1, 50, 50);
    assert_ends(100, 1000, 50, 100);
}

static void a_read_waits_for_its_write_without_losing_its_computing(void **state)
{
    (void)state;
    start(2, false);
    move_at(0, "pwrite64", "/scratch/data", 0, 20000);
    move_at(1, "pread64", "/scratch/data", 100000, 10000);
    assert_ends(110, 300, 100, 30);
}

static void a_parent_waits_for_its_child(void **state)
{
    (void)state;
    start(1, false);
    write_at(0, 10, 10);
    streams[0].time = SYNTHETIC_START + 25 * MILLISECOND_NS;
    synthetic_fork(&streams[0], 2, 200);
    write_at(0, 30, 20);
    streams[0].time = SYNTHETIC_START + 55 * MILLISECOND_NS;
    synthetic_exit(&streams[0], 0);
    streams[0].process = 1;
    streams[0].pid = streams[0].tid = 100;
    write_at(0, 90, 10);
    assert_ends(100, 460, 60, 40);
}

static void a_long_stop_for_the_tracer_is_no_computing(void **state)
{
    (void)state;
    start(1, false);
    write_at(0, 10, 10);
    add_at(0, 25000, (struct record){RECORD_HELD, .held = {30 * MILLISECOND_NS}});
    write_at(0, 60, 10);
    end_at(100);
    assert_end(false, 1, 70);
    synthetic_run_remove(run);
}

static struct text hostile_path(struct buffer *path, unsigned *seed)
{
    static const struct text parts[] = {{"a", 1},
                                        {"b", 1},
                                        {"..", 2},
                                        {".", 1},
                                        {"", 0},
                                        {"..\0x", 4},
                                        {".lanltrace-replay", 17},
                                        {".LANLTRACE-REPLAY", 17},
                                        {"plan", 4}};
    path->size = 0;
    for (int depth = 1 + rand_r(seed) % 3; depth; depth--) {
        struct text part = parts[rand_r(seed) % COUNT_OF(parts)];
        put_char(path, '/');
        put_bytes(path, part.data, part.size);
    }
    return (struct text){path->data, path->size};
}

/* The model aborts on a plan that deadlocks, or has a path that could lead outside. */
static void no_run_gives_a_way_out_or_a_deadlock(void **state)
{
    (void)state;
    static const char *const calls[] = {"open",   "write",  "read",  "close",
                                        "rename", "link",   "mkdir", "symlink",
                                        "rmdir",  "unlink", "flock", "truncate"};
    struct buffer path = {0}, new_path = {0};
    for (unsigned round = 0; round < 30; round++) {
        unsigned seed = round;
        start(12, round % 2);
        for (int i = 0; i < 1500; i++) {
            const char *name = calls[rand_r(&seed) % COUNT_OF(calls)];
            struct record record = synthetic_call(name, rand_r(&seed) % 5 ? 0 : -2);
            struct call_record *call = &record.call;
            const struct syscall *row = syscall_row(call->number);
            if (role_moves_data(row->role))
                record = synthetic_transfer(name, NULL, rand_r(&seed) % 100, rand_r(&seed) % 100);
            if (row->arguments[0] == ARG_FD || (row->role == ROLE_OPEN && !call->result))
                call->fd = rand_r(&seed) % 3;
            call->arguments[1] = rand_r(&seed) & (O_CREAT | O_EXCL | O_TRUNC | O_APPEND | O_RDWR);
            call->duration = rand_r(&seed) % 1000000;
            call->path = hostile_path(&path, &seed);
            call->texts[1] = hostile_path(&new_path, &seed);
            add_at(rand_r(&seed) % rank_count, 100 * (int64_t)i, record);
        }
        end_at(200);
        assert_true(plan_model_play(run->directory, false, 1) > 0);
        synthetic_run_remove(run);
    }
    buffer_release(&path);
    buffer_release(&new_path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_that_take_turns_stretch_one_after_another),
        cmocka_unit_test(checkpoints_wait_for_their_slowest_rank),
        cmocka_unit_test(ranks_without_mpi_keep_their_own_time),
        cmocka_unit_test(a_steady_stream_holds_nobody_up),
        cmocka_unit_test(a_read_waits_for_its_write_without_losing_its_computing),
        cmocka_unit_test(a_parent_waits_for_its_child),
        cmocka_unit_test(a_long_stop_for_the_tracer_is_no_computing),
        cmocka_unit_test(no_run_gives_a_way_out_or_a_deadlock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
