#include "common/format/clock_sample.h"

#include <dirent.h>
#include <endian.h>
#include <fnmatch.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/whole_file.h"
#include "common/format/run_directory.h"

/* A stored sample is this, little-endian, then the two host names. The mark holds the version, and
 * lets a reader find the next sample after a damaged one. */
struct __attribute__((packed)) stored_sample {
    char mark[4];
    uint32_t checksum; /* CRC-32 of all that follows, the names included */
    uint64_t sent, remote, received, wall_offset, reference_wall_offset;
    uint8_t host_size, reference_host_size;
};

#define MARK "LCK1"

static uint32_t checksum(const struct stored_sample *stored, const char *host,
                         const char *reference_host)
{
    size_t skipped = offsetof(struct stored_sample, sent);
    uint32_t sum = libdeflate_crc32(0, (const char *)stored + skipped, sizeof *stored - skipped);
    sum = libdeflate_crc32(sum, host, stored->host_size);
    return htole32(libdeflate_crc32(sum, reference_host, stored->reference_host_size));
}

static void write_sample(FILE *file, const struct clock_sample *sample)
{
    struct stored_sample stored = {
        .sent = htole64(sample->sent),
        .remote = htole64(sample->remote),
        .received = htole64(sample->received),
        .wall_offset = htole64(sample->wall_offset),
        .reference_wall_offset = htole64(sample->reference_wall_offset),
        .host_size = strnlen(sample->host, HOST_NAME_SIZE - 1),
        .reference_host_size = strnlen(sample->reference_host, HOST_NAME_SIZE - 1),
    };
    memcpy(stored.mark, MARK, sizeof stored.mark);
    stored.checksum = checksum(&stored, sample->host, sample->reference_host);
    fwrite(&stored, sizeof stored, 1, file);
    fwrite(sample->host, 1, stored.host_size, file);
    fwrite(sample->reference_host, 1, stored.reference_host_size, file);
}

int clock_samples_append(const char *run_directory, const char *source,
                         const struct clock_sample *samples, size_t count, struct error *error)
{
    char *path = format_string("%s/" RUN_RECORDS "/%s.clock", run_directory, source);
    FILE *file = fopen(path, "ae");
    for (size_t i = 0; file && i < count; i++)
        write_sample(file, &samples[i]);
    int result = finish_writing(file, path, error);
    free(path);
    return result;
}

/* Returns the number of bytes used, or 0 if no intact sample starts here. */
static size_t read_sample(const char *bytes, size_t available, struct clock_sample *sample)
{
    struct stored_sample stored;
    if (available < sizeof stored || memcmp(bytes, MARK, sizeof stored.mark) != 0)
        return 0;
    memcpy(&stored, bytes, sizeof stored);
    size_t size = sizeof stored + stored.host_size + stored.reference_host_size;
    if (size > available || stored.host_size >= HOST_NAME_SIZE ||
        stored.reference_host_size >= HOST_NAME_SIZE)
        return 0;
    *sample = (struct clock_sample){
        .sent = le64toh(stored.sent),
        .remote = le64toh(stored.remote),
        .received = le64toh(stored.received),
        .wall_offset = le64toh(stored.wall_offset),
        .reference_wall_offset = le64toh(stored.reference_wall_offset),
    };
    const char *names = bytes + sizeof stored;
    memcpy(sample->host, names, stored.host_size);
    memcpy(sample->reference_host, names + stored.host_size, stored.reference_host_size);
    return stored.checksum == checksum(&stored, sample->host, sample->reference_host) ? size : 0;
}

static void load_file(const char *path, struct clock_sample **samples, size_t *count,
                      clock_damage_visitor *visit, void *context)
{
    size_t size = 0, intact_end = 0;
    char *bytes = read_whole_file(path, &size);
    for (size_t at = 0; at < size;) {
        struct clock_sample sample;
        size_t used = read_sample(bytes + at, size - at, &sample);
        if (!used) {
            at++;
            continue;
        }
        if (visit && at > intact_end)
            visit(context, path, intact_end, at - intact_end);
        ARRAY_APPEND(*samples, *count, sample);
        intact_end = at += used;
    }
    if (visit && (!bytes || size > intact_end))
        visit(context, path, intact_end, size - intact_end);
    free(bytes);
}

static int is_sample_file(const struct dirent *entry)
{
    return fnmatch("*.clock", entry->d_name, 0) == 0;
}

struct clock_sample *clock_samples_load(const char *run_directory, size_t *count,
                                        clock_damage_visitor *visit, void *context)
{
    struct clock_sample *samples = NULL;
    *count = 0;
    char *records = format_string("%s/" RUN_RECORDS, run_directory);
    struct dirent **entries = NULL;
    int entry_count = scandir(records, &entries, is_sample_file, alphasort);
    for (int i = 0; i < entry_count; i++) {
        char *path = format_string("%s/%s", records, entries[i]->d_name);
        load_file(path, &samples, count, visit, context);
        free(path);
        free(entries[i]);
    }
    free(entries);
    free(records);
    return samples;
}
