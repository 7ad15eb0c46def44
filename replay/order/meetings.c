#include "replay/order/meetings.h"

#include <stdlib.h>

#include "common/base/clock.h"

enum {
    HANDOFF_PART = 8,
    LEAST_PAUSE_NS = 200000,
    LEAST_COMMON_PAUSE_NS = 1000000,
    LEAST_BREAK_NS = 5000,
    BREAK_FACTOR = 4, /* over the thread's usual gap between calls */
    THREADS_JUDGED = 64,
};

void attendee_start(struct attendee *attendee, struct track *track,
                    struct circle *circles[CIRCLE_KINDS], enum circle_kind waits_in)
{
    attendee->track = track;
    attendee->waits_in = waits_in;
    for (int kind = 0; kind < CIRCLE_KINDS; kind++)
        attendee->seats[kind] = (struct seat){.attendee = attendee, .circle = circles[kind]};
}

/* In a steady stream of short calls, one has always just ended, so that proves nothing. */
static bool is_resting(const struct attendee *attendee, int64_t now)
{
    int64_t silence = now - attendee->last_call.end;
    return silence >= 0 &&
           (attendee->last_call_concludes || attendee->last_duration >= LEAST_PAUSE_NS ||
            (silence >= LEAST_BREAK_NS && silence / BREAK_FACTOR >= attendee->usual_gap));
}

/* The last to arrive at a barrier may well be the first to leave it, and be busy again by now. */
static struct mark arrival_of(const struct attendee *attendee, int64_t now)
{
    return is_resting(attendee, now) ? attendee->last_call : attendee->last_rest;
}

/* When the others came to rest; or -1 if one of them has been busy since before `earliest`. */
static int64_t last_arrival(const struct seat *own, int64_t earliest, int64_t now)
{
    int64_t last = 0;
    int judged = 0;
    for (const struct seat *seat = LIST_FIRST(&own->circle->active);
         seat && judged < THREADS_JUDGED; seat = LIST_NEXT(seat, link), judged++) {
        if (seat == own)
            continue;
        int64_t arrival = arrival_of(seat->attendee, now).end;
        if (!is_resting(seat->attendee, now) && arrival < earliest)
            return -1;
        last = arrival > last ? arrival : last;
    }
    return last;
}

static void convene(struct circle *circle, struct tracks *tracks, int64_t last, int64_t now)
{
    circle->meetings++;
    circle->met_at = last;
    circle->left_at = now;
    for (struct seat *seat = LIST_FIRST(&circle->active), *next; seat; seat = next) {
        next = LIST_NEXT(seat, link);
        crowd_add(&circle->arrivals, tracks, arrival_of(seat->attendee, now), EVERYWHERE);
        seat->invited_to = circle->meetings;
        if (is_resting(seat->attendee, now)) {
            LIST_REMOVE(seat, link);
            seat->is_active = false;
        }
    }
}

/* A thread whose pauses are steadier than its distance from the others keeps its own time. */
static bool keeps_own_time(struct attendee *attendee, int64_t pause, int64_t lag)
{
    int64_t pause_change = llabs(pause - attendee->last_pause);
    bool is_steady =
        pause_change < pause / 50 && pause_change < llabs(lag - attendee->last_lag) / 4;
    attendee->last_pause = pause;
    attendee->last_lag = lag;
    return is_steady;
}

/* Returns when the last one arrived, if this pause is the first sign of a new meeting; or -1. */
static int64_t find_meeting(const struct attendee *attendee, const struct seat *seat, int64_t now)
{
    const struct circle *circle = seat->circle;
    int64_t ready = attendee->track->ready;
    bool has_slept_through_one = circle->meetings && circle->met_at >= ready;
    int64_t stretch = now - (has_slept_through_one ? circle->left_at : ready);
    if (stretch < LEAST_PAUSE_NS)
        return -1;
    int64_t last = last_arrival(seat, now - stretch / HANDOFF_PART, now);
    if (last <= circle->met_at && (has_slept_through_one || last <= 0))
        return -1;
    if (last > ready && now - last <= stretch / HANDOFF_PART)
        return last;
    last = last > ready ? last : ready;
    bool is_common = attendee->uses_mpi && attendee->waits_in == CIRCLE_OF_JOB &&
                     now - last >= LEAST_COMMON_PAUSE_NS &&
                     (!has_slept_through_one || now - last >= (now - ready) / HANDOFF_PART);
    return is_common ? last : -1;
}

static bool follows_meeting(const struct attendee *attendee, const struct seat *seat, int64_t now)
{
    const struct circle *circle = seat->circle;
    int64_t ready = attendee->track->ready;
    if (seat->last_attended == circle->meetings ||
        (seat->invited_to != circle->meetings && circle->met_at < ready))
        return false;
    return (attendee->uses_mpi && attendee->waits_in == CIRCLE_OF_JOB) ||
           now - circle->left_at <= (now - ready) / HANDOFF_PART;
}

void attendee_resume(struct attendee *attendee, int64_t now)
{
    struct seat *seat = &attendee->seats[attendee->waits_in];
    struct circle *circle = seat->circle;
    struct track *track = attendee->track;
    int64_t pause = now - track->ready;
    if (pause < LEAST_PAUSE_NS && seat->last_attended == circle->meetings)
        return;
    int64_t last = find_meeting(attendee, seat, now);
    bool attends = last >= 0 || follows_meeting(attendee, seat, now);
    if (attends && pause >= LEAST_PAUSE_NS)
        attends = !keeps_own_time(attendee, pause, now - (last >= 0 ? last : circle->met_at));
    if (attends && last >= 0)
        convene(circle, track->tracks, last, now);
    if (attends)
        crowd_await(&circle->arrivals, track, EVERYWHERE, FOR_CAUSE, (struct interval){now, now});
    seat->last_attended = circle->meetings;
}

static void move_to_front(struct seat *seat)
{
    if (LIST_FIRST(&seat->circle->active) == seat)
        return;
    if (seat->is_active)
        LIST_REMOVE(seat, link);
    LIST_INSERT_HEAD(&seat->circle->active, seat, link);
    seat->is_active = true;
}

void attendee_note_call(struct attendee *attendee, struct interval span, bool concludes)
{
    int64_t gap = span.first - attendee->last_call.end;
    if (is_resting(attendee, span.first))
        attendee->last_rest = attendee->last_call;
    /* One long pause must not hide the next. */
    int64_t limit = BREAK_FACTOR * attendee->usual_gap + LEAST_BREAK_NS;
    if (gap >= 0 && limit < SECOND_NS)
        attendee->usual_gap += ((gap < limit ? gap : limit) - attendee->usual_gap) / BREAK_FACTOR;
    else if (gap >= 0)
        attendee->usual_gap /= 2;
    attendee->last_call = attendee->track->last;
    attendee->last_duration = interval_size(span);
    attendee->last_call_concludes = concludes;
    for (int kind = 0; kind < CIRCLE_KINDS; kind++)
        move_to_front(&attendee->seats[kind]);
}

void circle_release(struct circle *circle)
{
    crowd_release(&circle->arrivals);
}
