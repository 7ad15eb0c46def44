#include "tracer/sampling/sample_rate.h"

#include "common/base/clock.h"
#include "common/base/hash.h"

/* Of the calls so far, this many would be chosen. A share is then known to 4 points or so. */
#define SAMPLES 100.0
#define SAMPLES_AT_LEAST 30.0 /* with which no twentieth of the whole goes by without one */
#define SAMPLES_BY_TIME 20.0
#define CREDIT_MAX_NS (25 * MILLISECOND_NS)
#define HALVING_DEBT_NS (5.0 * MILLISECOND_NS)
#define SURE_BYTES_AT_LEAST 4096.0
#define SURE_TIME_AT_LEAST_NS (2.0 * MILLISECOND_NS)

enum {
    TIME_SHARE = 200, /* one part in this many */
    OTHER_CALLS_FOR_ONE = 4,
};

struct sample_rate sample_rate_begin(uint64_t seed, int64_t now)
{
    return (struct sample_rate){
        .ns_per_tick = 1, .credit_ns = CREDIT_MAX_NS, .credited_at = now, .random = seed};
}

static double larger(double a, double b)
{
    return a > b ? a : b;
}

/* Between a half and one and a half times the mean, so that no loop keeps step with it. */
static int64_t draw_distance(struct sample_rate *rate)
{
    rate->random = hash_number(rate->random, 1);
    return SURE_CHANCE / 2 + (int64_t)(rate->random % SURE_CHANCE);
}

void sample_rate_set(struct sample_rate *rate, struct sample_meter *meter, bool is_new)
{
    double debt = larger((double)-rate->credit_ns, 0) / HALVING_DEBT_NS;
    double samples = larger(SAMPLES / (1 + debt), SAMPLES_AT_LEAST);
    double calls = larger(rate->calls, rate->other_calls / OTHER_CALLS_FOR_ONE);
    double sure_ns = rate->time_ns / SAMPLES_BY_TIME * SAMPLES / samples;
    meter->per_call = (uint64_t)(SURE_CHANCE / larger(calls / samples, 1));
    meter->per_byte = (uint64_t)(SURE_CHANCE / larger(rate->bytes / samples, SURE_BYTES_AT_LEAST));
    meter->per_tick =
        (uint64_t)(SURE_CHANCE * rate->ns_per_tick / larger(sure_ns, SURE_TIME_AT_LEAST_NS));
    if (is_new)
        meter->left = draw_distance(rate) - SURE_CHANCE / 2;
}

double sample_rate_draw(struct sample_rate *rate, struct sample_meter *meter, uint64_t bytes,
                        int64_t duration)
{
    uint64_t ticks = (uint64_t)(larger((double)duration, 0) / rate->ns_per_tick);
    if (meter_passes(meter, bytes, ticks))
        return 0;
    int64_t chance = meter_chance(meter, bytes, ticks);
    if (chance == SURE_CHANCE)
        return 1;
    /* The app may have overwritten its meter. */
    int64_t left = meter->left > 0 ? meter->left - chance : -chance, hits = 0;
    for (; left < 0; hits++)
        left += draw_distance(rate);
    meter->left = left;
    return (double)hits * SURE_CHANCE / larger((double)chance, 1);
}

void sample_rate_charge(struct sample_rate *rate, int64_t now, int64_t cost_ns)
{
    int64_t credit = rate->credit_ns + (now - rate->credited_at) / TIME_SHARE;
    rate->credit_ns = (credit < CREDIT_MAX_NS ? credit : CREDIT_MAX_NS) - cost_ns;
    rate->credited_at = now;
}
