/* The processes of one rank while it is read, and what each program in them did. */
#pragma once

#include "reports/analysis/groups.h"
#include "reports/analysis/visit.h"

enum {
    LISTED_PROCESSES = 1000
};

/* One process, for as long as it ran one program. */
struct process_traffic {
    uint32_t rank;
    int64_t pid;
    char *program; /* or NULL */
    struct traffic traffic;
};

struct process_list { /* all zeros is none */
    struct groups programs;
    struct process_traffic *slowest;
    size_t count;
};

struct live_process {
    struct process_traffic own;
    struct int_map positions; /* by file index */
    /* The file and kind of its last asynchronous request, and until when any is under way. */
    struct file *awaited;
    enum activity awaited_activity;
    unsigned awaited_symptoms;
    int64_t awaited_number, awaited_until;
};

struct processes {       /* all zeros at first */
    struct int_map live; /* by number */
    struct live_process *latest;
    int64_t latest_number;
    struct process_list ended;
};

#define PROCESS_RECORDS                                                                            \
    (KIND(RECORD_PROCESS_START) | KIND(RECORD_PROGRAM) | KIND(RECORD_PROCESS_END))

struct live_process *processes_enter(struct processes *processes, const struct event *event);
/* For one of PROCESS_RECORDS. */
void processes_take(struct processes *processes, const struct event *event);
/* At the end of a stream. */
void processes_end_all(struct processes *processes);

/* Releases `of_rank`. */
void process_list_merge(struct process_list *list, struct process_list *of_rank);
/* Puts the most time first. */
void process_list_finish(struct process_list *list);
void process_list_release(struct process_list *list);
