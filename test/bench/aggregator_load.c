/* The aggregator's CPU time and memory under many connections over loopback. It never looks inside
 * a frame, so frames stand for events at the size that regular I/O gives. */
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "test/support/plain_peer.h"
#include "test/support/transport_rig.h"

#define BYTES_PER_EVENT 3.2

enum {
    FRAME_OVERHEAD = FRAME_HEADER_SIZE + 64,
};

static const struct load {
    uint32_t connections, frames_each, events_per_frame;
} loads[] = {
    /* 10,000 tracers that each flush four times a second make 5 million events in such frames. */
    {1000, 40, 125},
    {10000, 40, 125},
    /* Busy tracers fill their frames. */
    {1000, 4, 3750},
    {10000, 4, 3750},
};

static int *connect_all(const struct rig *rig, uint32_t count)
{
    struct contact contact;
    contact_load(&contact, rig->run_directory);
    int *sockets = allocate(count * sizeof *sockets);
    for (uint32_t rank = 0; rank < count; rank++) {
        struct peer_identity identity = {PEER_TRACER, rank, count, rank + 1, "", 0};
        memcpy(identity.host, contact.host, HOST_NAME_SIZE);
        if ((sockets[rank] = plain_join(&contact, LOOPBACK_ADDRESS, &identity)) < 0)
            errx(EXIT_FAILURE, "connection %u was refused", rank);
    }
    return sockets;
}

static void send_round(const int *sockets, uint32_t count, uint32_t sequence, uint32_t size)
{
    static char frame[FRAME_SIZE_MAX];
    for (uint32_t rank = 0; rank < count; rank++) {
        numbered_frame(frame, rank, sequence, size);
        plain_send(sockets[rank],
                   &(struct message){MESSAGE_FRAME, {(sequence + 1) * size}, {frame, size}});
    }
    for (uint32_t rank = 0; rank < count; rank++) {
        char answer[MESSAGE_HEADER_SIZE], expected[MESSAGE_HEADER_SIZE];
        message_write_header(&(struct message){MESSAGE_STORED, {(sequence + 1) * size}, {0}},
                             expected);
        if (recv(sockets[rank], answer, sizeof answer, MSG_WAITALL) != sizeof answer ||
            memcmp(answer, expected, sizeof answer) != 0)
            errx(EXIT_FAILURE, "frame %u of rank %u was not stored", sequence, rank);
    }
}

static void measure(const struct load *load)
{
    struct rig *rig = rig_create();
    rig_start_aggregator(rig);
    clockid_t cpu;
    clock_getcpuclockid(rig->aggregator, &cpu);
    int *sockets = connect_all(rig, load->connections);
    int64_t connected = clock_ns(cpu);
    sleep(1);
    int64_t idled = clock_ns(cpu), started = monotonic_ns();
    uint32_t size = FRAME_OVERHEAD + load->events_per_frame * BYTES_PER_EVENT;
    for (uint32_t sequence = 0; sequence < load->frames_each; sequence++)
        send_round(sockets, load->connections, sequence, size);
    int64_t busy = clock_ns(cpu) - idled, elapsed = monotonic_ns() - started;

    for (uint32_t rank = 0; rank < load->connections; rank++)
        close(sockets[rank]);
    struct rusage usage;
    rig_reap_aggregator(rig, &usage);
    double events = (double)load->connections * load->frames_each * load->events_per_frame;
    printf("%11u %11u %10.0f %10.1f %9.2f %15.1f %13.1f %8.1f\n", load->connections, size,
           events / 1e6, connected / 1e6, (idled - connected) / 1e6, events / busy * 1e3,
           events / elapsed * 1e3, usage.ru_maxrss / 1024.0);
    fflush(stdout);
    free(sockets);
    rig_destroy(rig);
}

int main(void)
{
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);
    puts("connections frame bytes   M events connect ms idle ms/s M events/CPU s M events/wall "
         "peak MiB");
    for (size_t i = 0; i < COUNT_OF(loads); i++) {
        if (loads[i].connections + 100 > descriptors.rlim_max)
            errx(EXIT_FAILURE, "the hard limit on descriptors is below %u", loads[i].connections);
        measure(&loads[i]);
    }
    return EXIT_SUCCESS;
}
