/* How often stacks are taken. The chances fall as the calls add up, so a run of any length gives a
 * few hundred samples that count, and its cost grows only with the logarithm of its calls. */
#pragma once

#include "tracer/shared/sample_meter.h"

struct sample_rate {
    double calls, bytes, time_ns; /* on the app's files so far, as the samples show */
    double other_calls;           /* that were chosen in vain */
    double ns_per_tick;
    int64_t credit_ns, credited_at;
    uint64_t random;
};

struct sample_rate sample_rate_begin(uint64_t seed, int64_t now);
/* Gives the meter today's chances. A new one also gets its first distance. */
void sample_rate_set(struct sample_rate *rate, struct sample_meter *meter, bool is_new);
/* For how many calls this one stands; 0 if it is not chosen. */
double sample_rate_draw(struct sample_rate *rate, struct sample_meter *meter, uint64_t bytes,
                        int64_t duration);
void sample_rate_charge(struct sample_rate *rate, int64_t now, int64_t cost_ns);
