/* MPI ends a job by asking the launcher to, over PMI or PMIx. It asks for spawns there too.
 * Watching for that needs no breakpoint, and no symbols of the library. */
#pragma once

#include "tracer/events/actor.h"

enum launcher_request {
    REQUEST_OTHER,
    REQUEST_INIT, /* the first words on the line */
    REQUEST_FINALIZE,
    REQUEST_SPAWN,
    REQUEST_ABORT,
    REQUEST_RELAYED_ABORT, /* PMIx sends all from a thread of its own */
};

/* For every call that has stopped at its entry. A socket's first write shows whether it leads to
 * the launcher; the calls on all others then need not stop. */
enum launcher_request launcher_line_read(struct actor *actor);
