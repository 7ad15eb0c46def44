/* Tells the run, once, of each thing that the tracer cannot see into. */
#pragma once

#include "common/base/int_map.h"
#include "tracer/events/account.h"

struct blind_spots {
    struct journal *journal;
    struct int_map written;
    int counts[NOTE_KINDS];
};

void blind_spots_note(struct blind_spots *spots, const struct account *account, enum note_kind kind,
                      struct text subject);
void blind_spots_release(struct blind_spots *spots);
