/* One process's name in the records, and its running counts. */
#pragma once

#include <sys/types.h>

#include "filters/syscall.h"
#include "tracer/events/journal.h"
#include "tracer/model/mapping_list.h"

struct account {
    int64_t number;
    pid_t pid;
    char *program; /* NULL until it has executed one */
    struct mapping_list mappings;
    uint64_t code_version; /* counts the times that code has been mapped */
    bool has_progressed; /* since that was last asked: it has ended a call that gets it somewhere */
                         /* Since the last report: */
    int64_t fast_calls, stopped_calls;
    struct call_counts *counts[SYSCALL_LIMIT];
};

void account_release(struct account *account);

/* A record of this process, with the common fields filled. */
struct record account_record(const struct account *account, enum record_kind kind, pid_t tid,
                             int64_t time);

void account_add_uncaptured(struct account *account, int number, int64_t count);
void account_add_logged(struct account *account, const struct call_record *call);
/* Of a transfer that succeeded. */
void account_add_repeats(struct account *account, const struct repeats *repeats);
/* Writes the counts that are not 0, and starts them afresh. */
void account_report(struct account *account, struct journal *journal, int64_t now);
