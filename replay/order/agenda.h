/* Things to plan when the run's clock reaches them, such as the end of a call. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef void agenda_handler(void *item, int64_t time);

struct agenda { /* all zeros is empty */
    struct appointment {
        int64_t time;
        uint64_t serial;
        agenda_handler *handle;
        void *item;
    } * heap;
    size_t count, capacity;
    uint64_t serial;
};

void agenda_add(struct agenda *agenda, int64_t time, agenda_handler *handle, void *item);
void agenda_handle_first(struct agenda *agenda);

/* In order of time, and then of adding. */
static inline void agenda_advance(struct agenda *agenda, int64_t time)
{
    while (agenda->count && agenda->heap[0].time <= time)
        agenda_handle_first(agenda);
}

/* Handles all that is left, and frees it. */
void agenda_finish(struct agenda *agenda);
