/* The run that a tracer's frames belong to. */
#pragma once

#include "common/wire/dialer.h"

struct destination {
    const char *run_directory;
    /* Empty for a PEER_UNSURE_TRACER until an aggregator has welcomed it. Nothing is ever put in
     * a run directory that has another id. */
    char job_id[JOB_ID_SIZE];
    bool placed_by_hand;
    struct peer_identity identity;
};
