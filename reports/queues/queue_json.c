/* What `lanltrace queues --format json` prints. */
#include <stdlib.h>

#include "reports/call_sites/location.h"
#include "reports/queues/deadlock.h"
#include "reports/queues/each_world.h"
#include "reports/queues/queue_text.h"
#include "reports/text/json.h"

struct writer {
    struct json json;
    struct symbolizer *symbolizer;
};

static void add_call(struct writer *writer, const struct snapshot *snapshot,
                     const struct queue_entry *entry)
{
    char *site = location_of(writer->symbolizer,
                             entry->module == NO_MODULE ? NULL : &snapshot->modules[entry->module],
                             entry->offset, entry->name ? entry->name : "");
    json_add_name(&writer->json, "function", text_of(entry->name));
    json_add_name(&writer->json, "site", text_of(site));
    free(site);
}

static void add_if_known(struct json *json, const char *key, int64_t value)
{
    if (value < 0)
        json_add_null(json, key);
    else
        json_add_count(json, key, value);
}

static void add_operation(struct writer *writer, const struct snapshot *snapshot,
                          const struct queue_entry *entry)
{
    char *group = queue_group_name(snapshot, entry->group);
    json_add_name(&writer->json, "communicator", text_of(group));
    free(group);
    add_if_known(&writer->json, "peer", entry->peer);
    add_if_known(&writer->json, "tag", entry->kind == QUEUE_COLLECTIVE ? -1 : entry->tag);
    add_if_known(&writer->json, "bytes", entry->bytes);
    add_call(writer, snapshot, entry);
}

static void add_rank(struct writer *writer, const struct snapshot *snapshot)
{
    static const char *const kinds[QUEUE_KINDS] = {[QUEUE_SEND] = "send",
                                                   [QUEUE_RECEIVE] = "receive",
                                                   [QUEUE_PROBE] = "probe",
                                                   [QUEUE_COLLECTIVE] = "collective"};
    const struct queue_entry *end = snapshot->queue + snapshot->queue_size;
    struct json *json = &writer->json;
    json_open(json, NULL, '{');
    json_add_count(json, "rank", snapshot->rank);
    json_add_flag(json, "known", queues_are_known(snapshot));
    json_open(json, "waits", '[');
    for (const struct queue_entry *entry = snapshot->queue; entry < end; entry++) {
        if (!queue_entry_is_wait(entry))
            continue;
        json_open(json, NULL, '{');
        add_call(writer, snapshot, entry);
        json_add_count(json, "waited_ns", entry->count);
        json_add_flag(json, "polls", entry->kind == QUEUE_POLL);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_open(json, "pending", '[');
    for (const struct queue_entry *entry = snapshot->queue; entry < end; entry++) {
        if (!kinds[entry->kind])
            continue;
        json_open(json, NULL, '{');
        json_add_name(json, "kind", text_of(kinds[entry->kind]));
        add_operation(writer, snapshot, entry);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void add_partnerless(struct writer *writer, const struct matching *matching)
{
    struct json *json = &writer->json;
    json_open(json, "unmatched_sends", '[');
    for (size_t i = 0; i < matching->send_count; i++) {
        json_open(json, NULL, '{');
        json_add_count(json, "rank", matching->sends[i].sender->rank);
        json_add_count(json, "messages", matching->sends[i].count);
        add_operation(writer, matching->sends[i].sender, matching->sends[i].channel);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_open(json, "collectives", '[');
    for (size_t i = 0; i < matching->meeting_count; i++) {
        const struct meeting *meeting = matching->meetings[i];
        json_open(json, NULL, '{');
        add_operation(writer, meeting->snapshot, meeting->entry);
        json_add_ranks(json, "present", &meeting->present);
        json_add_ranks(json, "absent", &meeting->absent);
        json_add_ranks(json, "left", &meeting->left);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void add_deadlocks(struct json *json, const struct matching *matching)
{
    struct deadlocks deadlocks = deadlocks_find(matching);
    bool is_found = deadlocks.count || deadlocks.standstill_ns;
    json_add_name(json, "verdict",
                  text_of(!is_found              ? "none found"
                          : deadlocks.is_certain ? "deadlock"
                                                 : "possible deadlock"));
    json_open(json, "cycles", '[');
    for (size_t i = 0; i < deadlocks.count; i++) {
        json_open(json, NULL, '[');
        for (size_t k = 0; k < deadlocks.cycles[i].count; k++)
            json_add_count(json, NULL, deadlocks.cycles[i].ranks[k].snapshot->rank);
        json_close(json, ']');
    }
    json_close(json, ']');
    json_add_ranks(json, "held_up", &deadlocks.behind);
    deadlocks_release(&deadlocks);
}

static void add_world(void *context, uint32_t world, const struct survey *survey)
{
    struct writer *writer = context;
    struct json *json = &writer->json;
    json_open(json, NULL, '{');
    json_add_count(json, "world", world);
    json_open(json, "ranks", '[');
    for (size_t i = 0; i < survey->count; i++)
        add_rank(writer, survey->snapshots[i]);
    json_close(json, ']');
    struct rank_set silent = survey_silent_ranks(survey);
    json_add_ranks(json, "silent", &silent);
    rank_set_release(&silent);
    struct matching matching;
    matching_make(&matching, survey);
    add_partnerless(writer, &matching);
    add_deadlocks(json, &matching);
    matching_release(&matching);
    json_close(json, '}');
}

void put_queues_json(struct buffer *out, struct symbolizer *symbolizer, const struct survey *survey)
{
    struct writer writer = {{.text = out}, symbolizer};
    json_open(&writer.json, NULL, '{');
    json_open(&writer.json, "worlds", '[');
    survey_visit_worlds(survey, add_world, &writer);
    json_close(&writer.json, ']');
    json_close(&writer.json, '}');
}
