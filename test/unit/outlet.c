#include "test/support/rig_fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/base/memory.h"
#include "reports/reader/stored_records.h"
#include "tracer/events/outlet.h"

enum {
    RANK = 1,
    CALLS = 4000,
    PATH_SIZE = 200,
};

/* A frame each, of paths that do not compress, so that memory fills to its last bytes. */
static void add_calls(struct outlet *outlet)
{
    unsigned seed = 1;
    for (int call = 0; call < CALLS; call++) {
        char path[PATH_SIZE];
        for (size_t i = 0; i < sizeof path; i++)
            path[i] = (char)rand_r(&seed);
        outlet_add(outlet, &(struct record){.kind = RECORD_CALL,
                                            .time = call + 1,
                                            .call.path = {path, sizeof path}});
        outlet_flush(outlet);
    }
}

enum ending {
    ENDS,
    LEAVES_DAEMON,
    ENDS_AFTER_UNCOUNTED_LOSS,
};

static void check_gap_at_ranks_end(const struct rig *rig, enum ending ending)
{
    char *hidden = format_string("%s/hidden", rig->root);
    assert_int_equal(rename(rig->run_directory, hidden), 0);
    setenv("LANLTRACE_SPOOL_MIB", "0", true);
    const struct stream_identity identity = {RANK + 1, RANK, 2, "elsewhere", 0, 0, NULL};
    struct run_settings options = {.directory = rig->run_directory, .job_id = rig->job->id};
    struct sender *sender = sender_create(&options, &identity, BY_ANOTHER_RANK);
    struct outlet *outlet = outlet_create(sender, &identity);
    add_calls(outlet);
    if (ending == ENDS_AFTER_UNCOUNTED_LOSS) {
        outlet_add(outlet, &(struct record){.kind = RECORD_GAP, .gap = {UNKNOWN, text_of("ring")}});
        add_calls(outlet);
    }
    if (ending == LEAVES_DAEMON)
        outlet_flush_before_exit(outlet);
    else
        outlet_end(outlet, CALLS + 1);
    assert_int_equal(rename(hidden, rig->run_directory), 0);
    sender_delay_exit(sender, W_EXITCODE(1, 0), ending != LEAVES_DAEMON);
    outlet_destroy(outlet);
    sender_destroy(sender);

    struct run *run = run_open(rig->run_directory, &(struct error){0});
    assert_int_equal(run_size(run).streams, 1);
    struct stored_records records = {
        .run = run, .stream = run_stream(run, 0), .kinds = KIND(RECORD_CALL) | KIND(RECORD_GAP)};
    int64_t kept = 0, dropped = 0;
    bool more_dropped = false;
    for (const struct record *record; (record = stored_records_next(&records));) {
        kept += record->kind == RECORD_CALL;
        if (record->kind == RECORD_GAP && record->gap.calls == UNKNOWN)
            more_dropped = true;
        else if (record->kind == RECORD_GAP)
            dropped += record->gap.calls;
    }
    assert_in_range(kept, 1, CALLS - 1);
    assert_int_equal(more_dropped, ending == ENDS_AFTER_UNCOUNTED_LOSS);
    assert_int_equal(kept + dropped, more_dropped ? 2 * CALLS : CALLS);
    run_close(run);
    free(hidden);
}

static void a_gap_that_lasts_to_the_end_is_counted_exactly(void **state)
{
    check_gap_at_ranks_end(*state, ENDS);
}

static void so_is_that_of_a_rank_that_leaves_a_daemon(void **state)
{
    check_gap_at_ranks_end(*state, LEAVES_DAEMON);
}

static void a_loss_of_unknown_size_outlives_its_dropped_frame(void **state)
{
    check_gap_at_ranks_end(*state, ENDS_AFTER_UNCOUNTED_LOSS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_gap_that_lasts_to_the_end_is_counted_exactly),
        RIG_TEST(so_is_that_of_a_rank_that_leaves_a_daemon),
        RIG_TEST(a_loss_of_unknown_size_outlives_its_dropped_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
