#include "reports/text/library_line.h"

#include <stdio.h>

#include "common/base/quote.h"

struct phrase comm_name(int64_t id)
{
    static const char *const names[] = {
        [COMM_UNKNOWN] = "unknown", [COMM_WORLD] = "MPI_COMM_WORLD", [COMM_SELF] = "MPI_COMM_SELF"};
    struct phrase phrase;
    if ((uint64_t)id <= COMM_SELF)
        *(char *)mempcpy(phrase.text, names[id], strlen(names[id])) = '\0';
    else
        snprintf(phrase.text, sizeof phrase.text, "comm-%08x", (unsigned)id);
    return phrase;
}

static void put_key(struct buffer *buffer, size_t start, const char *key)
{
    put_string(buffer, buffer->size > start ? ", " : "");
    put_string(buffer, key);
    put_char(buffer, '=');
}

/* `names` are those of -1, -2 and so on. */
static void put_value(struct buffer *buffer, size_t start, const char *key, int64_t value,
                      const char *const *names, int name_count)
{
    if (value == UNKNOWN)
        return;
    put_key(buffer, start, key);
    if (value < 0 && value >= -name_count)
        put_string(buffer, names[-value - 1]);
    else
        put_signed(buffer, value);
}

void put_library_arguments(struct buffer *buffer, const struct call_record *call)
{
    static const char *const peers[] = {"MPI_ANY_SOURCE", "MPI_PROC_NULL", "MPI_ROOT"};
    static const char *const tags[] = {"MPI_ANY_TAG"};
    const int64_t *arguments = call->arguments;
    bool sends = arguments[LIBRARY_TAG] != UNKNOWN;
    size_t start = buffer->size;
    if (call->path.data) {
        put_key(buffer, start, "file");
        put_quoted(buffer, call->path);
    }
    put_value(buffer, start, "offset", call->offset, NULL, 0);
    put_value(buffer, start, "bytes", call->bytes, NULL, 0);
    put_value(buffer, start,
              sends                                ? "dest"
              : arguments[LIBRARY_COMM] == UNKNOWN ? "target"
                                                   : "root",
              arguments[LIBRARY_PEER], peers, 3);
    put_value(buffer, start, "tag", arguments[LIBRARY_TAG], tags, 1);
    put_value(buffer, start, "source", arguments[LIBRARY_SOURCE], peers, 3);
    put_value(buffer, start, sends ? "recvtag" : "tag", arguments[LIBRARY_SOURCE_TAG], tags, 1);
    if (arguments[LIBRARY_COMM] != UNKNOWN) {
        put_key(buffer, start, "comm");
        put_string(buffer, comm_name(arguments[LIBRARY_COMM]).text);
    }
    put_string(buffer, buffer->size == start ? "..." : "");
}
