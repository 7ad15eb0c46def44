/* One `lanltrace-tracer --attach` helper, here or behind an agent. */
#pragma once

#include <sys/types.h>

#include "common/base/buffer.h"
#include "common/base/int_map.h"
#include "common/base/text.h"

struct attach_link {
    char *host;
    pid_t pid;
    int socket; /* its stdin, stdout and stderr; -1 once closed */
    bool is_ready;
    struct int_map owed; /* the ranks whose answers are, by the helper's numbers */
    char *complaint;     /* the last line that was not for us, or NULL */
    struct buffer unread;
};

/* Never fails: a command that cannot be run gives a closed link with a complaint. */
struct attach_link *attach_link_start(const char *host, char *const *command);
/* A helper that is ready is left to end by itself, because it may be seeing a call through. */
void attach_link_destroy(struct attach_link *link);

void attach_link_send(struct attach_link *link, struct text line);
/* Reads once, and handles each whole line, which may be changed. Closes the link at its end. */
void attach_link_read(struct attach_link *link,
                      void (*handle)(void *context, struct attach_link *link, char *line),
                      void *context);
