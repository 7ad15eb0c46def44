#include "replay/ranks/switchboard.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/int_map.h"
#include "common/base/memory.h"

struct subject {
    uint64_t done, asked; /* the second is 0 unless an answer is due */
    int64_t at;
    struct asker {
        uint32_t place;
        uint64_t count;
    } * askers;
    size_t asker_count;
};

struct switchboard {
    const struct plan *plan;
    cue_delivery *deliver;
    void *context;
    struct int_map subjects; /* by track */
};

struct switchboard *switchboard_create(const struct plan *plan, cue_delivery *deliver,
                                       void *context)
{
    return copy_bytes(&(struct switchboard){plan, deliver, .context = context},
                      sizeof(struct switchboard));
}

/* The first rank's own answer may come before `deliver` returns, so this is done last. */
static void ask(struct switchboard *switchboard, struct subject *subject, struct cue question)
{
    if (subject->asked && subject->asked <= question.count)
        return;
    subject->asked = question.count;
    switchboard->deliver(switchboard->context, switchboard->plan->tracks[question.track].place,
                         question);
}

static void answer(struct switchboard *switchboard, const struct subject *subject, uint32_t track,
                   uint32_t place)
{
    switchboard->deliver(switchboard->context, place,
                         (struct cue){track, true, subject->done, monotonic_ns() - subject->at});
}

static void take_answer(struct switchboard *switchboard, struct subject *subject, struct cue cue)
{
    if (cue.count > subject->done) {
        subject->done = cue.count;
        subject->at = monotonic_ns() - cue.age;
    }
    struct asker *askers = subject->askers;
    size_t count = subject->asker_count;
    *subject = (struct subject){subject->done, .at = subject->at};
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        if (askers[i].count <= subject->done) {
            answer(switchboard, subject, cue.track, askers[i].place);
        } else {
            ARRAY_APPEND(subject->askers, subject->asker_count, askers[i]);
            least = askers[i].count < least ? askers[i].count : least;
        }
    }
    free(askers);
    if (subject->asker_count)
        ask(switchboard, subject, (struct cue){cue.track, .count = least});
}

void switchboard_take(struct switchboard *switchboard, uint32_t from, struct cue cue)
{
    if (cue.track >= switchboard->plan->header->track_count)
        return;
    struct subject *subject = int_map_enter(&switchboard->subjects, cue.track, sizeof *subject);
    if (cue.is_answer) {
        take_answer(switchboard, subject, cue);
    } else if (cue.count <= subject->done) {
        answer(switchboard, subject, cue.track, from);
    } else {
        ARRAY_APPEND(subject->askers, subject->asker_count, (struct asker){from, cue.count});
        ask(switchboard, subject, cue);
    }
}

static void destroy_subject(void *subject)
{
    free(((struct subject *)subject)->askers);
    free(subject);
}

void switchboard_destroy(struct switchboard *switchboard)
{
    if (switchboard)
        int_map_clear(&switchboard->subjects, destroy_subject);
    free(switchboard);
}
