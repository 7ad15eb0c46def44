/* The call sites of one address space: which are hot, rewriting them, and taking that back. */
#pragma once

#include "tracer/arch/site_code.h"
#include "tracer/fast/space.h"

/* Counts a stop at the original code, and rewrites the site once it is hot. Returns true if the
 * call has been cancelled, for the thread to make it again. */
bool sites_count_stop(struct fast_thread *thread, struct registers *registers);
/* The site whose stub has its syscall instruction there, or NULL. */
const struct site_code *sites_find_stub_call(const struct space *space, uint64_t address);
/* Moves a thread that is in a stub or relay back to its site. Returns false if it is in none. */
bool sites_leave(const struct space *space, struct registers *registers);

/* Puts back the original code in that range. Returns false, having changed nothing, if the other
 * threads cannot be paused just now. */
bool sites_restore(struct fast_thread *stopped, uint64_t start, uint64_t end);
bool sites_have_stubs_in(const struct space *space, uint64_t start, uint64_t end);

void sites_copy(struct space *child, const struct space *parent);
void sites_release(struct space *space);
