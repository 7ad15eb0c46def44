/* What sender and aggregator together cost a tracer that logs 1.5 million events a second, all on
 * one core: CPU time less that of the same loop with no sender, over interleaved rounds. */
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "test/support/transport_rig.h"
#include "tracer/send/sender.h"

enum {
    ROUNDS = 5,
    FRAMES_PER_SECOND = 400,
    FRAMES_PER_FLUSH = FRAMES_PER_SECOND / 4,
    FRAME_SIZE = 12000,
    EVENTS_PER_SECOND = 1500000,
};

/* The CPU time of this process in one second of frames. */
static int64_t feed(struct sender *sender)
{
    static char frame[FRAME_SIZE];
    static uint32_t sequence;
    int64_t before = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    for (int i = 1; i <= FRAMES_PER_SECOND; i++) {
        struct error error;
        struct frame_header header = numbered_frame(frame, 1, sequence++, FRAME_SIZE);
        if (sender && !sender_submit(sender, frame, &header, &error))
            errx(EXIT_FAILURE, "%s", error.text);
        if (sender && i % FRAMES_PER_FLUSH == 0)
            sender_flush(sender);
        nanosleep(&(struct timespec){.tv_nsec = SECOND_NS / FRAMES_PER_SECOND}, NULL);
    }
    return clock_ns(CLOCK_PROCESS_CPUTIME_ID) - before;
}

static int compare(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static double median_per_event(int64_t times[ROUNDS])
{
    qsort(times, ROUNDS, sizeof *times, compare);
    int64_t median = times[ROUNDS / 2];
    return (double)median / EVENTS_PER_SECOND;
}

int main(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);

    struct rig *rig = rig_create();
    rig_start_aggregator(rig);
    clockid_t aggregator_cpu;
    clock_getcpuclockid(rig->aggregator, &aggregator_cpu);
    struct run_settings options = {.directory = rig->run_directory, .job_id = rig->job->id};
    struct stream_identity identity = {.stream = 2, .rank = 1, .ranks = 2, .host = rig->job->host};
    struct sender *sender = sender_create(&options, &identity, BY_ANOTHER_RANK);

    int64_t sending[ROUNDS], storing[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        int64_t baseline = feed(NULL), before = clock_ns(aggregator_cpu);
        sending[round] = feed(sender) - baseline;
        storing[round] = clock_ns(aggregator_cpu) - before;
    }
    printf("ns an event at 1.5 million a second: sender %.1f, aggregator %.1f\n",
           median_per_event(sending), median_per_event(storing));
    sender_delay_exit(sender, 0, true);
    sender_destroy(sender);
    rig_destroy(rig);
    return EXIT_SUCCESS;
}
