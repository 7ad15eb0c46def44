#include "tracer/crash/launcher_line.h"

#include <arpa/inet.h>
#include <stdlib.h>

#include "tracer/inspect/app_memory.h"

enum {
    PMI2_LENGTH_SIZE = 6, /* digits before each request but the first */
    PMIX_HEADER_WORDS = 4,
    PMIX_SIZE_WORD = 2,
    START_SIZE = 16,
    SPAWN_REQUEST_MAX = 1 << 20,
};

struct start {
    char bytes[START_SIZE];
    size_t size;
};

#define HAS_AT(start, offset, literal)                                                             \
    ((start).size >= (offset) + sizeof(literal) - 1 &&                                             \
     memcmp((start).bytes + (offset), literal, sizeof(literal) - 1) == 0)

static struct start read_start(pid_t tid, uint64_t address, uint64_t size)
{
    struct start start = {.size = size < START_SIZE ? size : START_SIZE};
    if (!app_memory_read(tid, address, start.bytes, start.size))
        start.size = 0;
    return start;
}

/* PMI 1 sends a request for each of several programs that are spawned together. */
static bool is_first_of_spawn(const struct actor *actor)
{
    struct text request = app_memory_copy(actor->tid, actor->raw.arguments[1],
                                          actor->raw.arguments[2] % SPAWN_REQUEST_MAX);
    const char *label = "\nspawnssofar=";
    const char *at = request.size ? memmem(request.data, request.size, label, strlen(label)) : NULL;
    bool is_first =
        !at || text_starts_with(text_from(request, at - request.data), "\nspawnssofar=1\n");
    free((char *)request.data);
    return is_first;
}

/* These two return whether the write is in their protocol. */
static bool read_pmi(const struct actor *actor, enum launcher_request *request)
{
    struct start start = read_start(actor->tid, actor->raw.arguments[1], actor->raw.arguments[2]);
    if (HAS_AT(start, 0, "cmd=abort") || HAS_AT(start, PMI2_LENGTH_SIZE, "cmd=abort"))
        *request = REQUEST_ABORT;
    if (HAS_AT(start, 0, "cmd=finali") || HAS_AT(start, PMI2_LENGTH_SIZE, "cmd=finali"))
        *request = REQUEST_FINALIZE;
    if (HAS_AT(start, 0, "mcmd=spawn") ? is_first_of_spawn(actor)
                                       : HAS_AT(start, PMI2_LENGTH_SIZE, "cmd=spawn"))
        *request = REQUEST_SPAWN;
    return HAS_AT(start, 0, "cmd=init");
}

/* A header that gives the body's size, then the body: a count of 1 and the command, of which abort
 * is number 1, finalize 5 and spawn 9. PMIx 4 shortened the count from four bytes to one. */
static bool read_pmix(const struct actor *actor, enum launcher_request *request)
{
    struct iovec parts[2];
    uint32_t header[PMIX_HEADER_WORDS];
    if (actor->raw.arguments[2] != 2 ||
        !app_memory_read(actor->tid, actor->raw.arguments[1], parts, sizeof parts) ||
        parts[0].iov_len != sizeof header ||
        !app_memory_read(actor->tid, (uint64_t)parts[0].iov_base, header, sizeof header) ||
        ntohl(header[PMIX_SIZE_WORD]) != parts[1].iov_len)
        return false;
    struct start body = read_start(actor->tid, (uint64_t)parts[1].iov_base, parts[1].iov_len);
    if (HAS_AT(body, 0, "\2\1") || HAS_AT(body, 0, "\0\0\0\1\1"))
        *request = REQUEST_RELAYED_ABORT;
    if (HAS_AT(body, 0, "\2\5") || HAS_AT(body, 0, "\0\0\0\1\5"))
        *request = REQUEST_FINALIZE;
    if (HAS_AT(body, 0, "\2\11") || HAS_AT(body, 0, "\0\0\0\1\11"))
        *request = REQUEST_SPAWN;
    return HAS_AT(body, 0, "\2") || HAS_AT(body, 0, "\0\0\0\1");
}

enum launcher_request launcher_line_read(struct actor *actor)
{
    struct open_file *file =
        actor->call.is_open && actor->call.retained & 1 ? actor->call.files[0] : NULL;
    if (!file || !open_file_is_watched(file))
        return REQUEST_OTHER;
    enum launcher_request request = REQUEST_OTHER;
    int number = actor->raw.number;
    if (number != SYSCALL_write && number != SYSCALL_writev) {
        file->looks_left -= file->looks_left > 0;
        return REQUEST_OTHER;
    }
    bool speaks = number == SYSCALL_write ? read_pmi(actor, &request) : read_pmix(actor, &request);
    bool was_known = file->leads_to_launcher;
    file->leads_to_launcher |= speaks;
    file->looks_left = 0;
    return was_known ? request : speaks ? REQUEST_INIT : REQUEST_OTHER;
}
