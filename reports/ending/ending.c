#include "reports/ending/ending.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/whole_file.h"
#include "reports/crash/crash.h"
#include "reports/ending/cause.h"
#include "reports/queues/queue_text.h"
#include "reports/stacks/render.h"

static void split_lines(struct remarks *lines, const struct buffer *text)
{
    for (size_t at = 0, size; at < text->size; at += size + 1) {
        size = (const char *)memchr(text->data + at, '\n', text->size - at) - (text->data + at);
        remarks_add(lines, copy_bytes(text->data + at, size));
    }
}

static char *find_leftovers(const struct run *run, struct last_look_list *looks)
{
    for (size_t i = 0; i < looks->count; i++)
        if (looks->items[i].record.last_look.reason != LOOK_FINALIZE)
            return NULL;
    struct survey survey = last_looks_survey(run, looks);
    char *sentence = queues_leftovers_sentence(&survey);
    survey_release(&survey);
    return sentence;
}

/* Of a job that was ended from outside, the thread that happened to notice tells nothing. */
static void lead_with_main_thread(struct snapshot *snapshot)
{
    for (size_t i = 1; snapshot && i < snapshot->thread_count; i++) {
        struct thread_stack thread = snapshot->threads[i];
        if (thread.tid == snapshot->pid) {
            snapshot->threads[i] = snapshot->threads[0];
            snapshot->threads[0] = thread;
        }
    }
}

static void put_last_state(struct buffer *out, const struct run *run, struct last_look_list *looks,
                           const struct last_look *first, struct symbolizer *symbolizer)
{
    struct rank_set culprits = {0};
    if (first && cause_is_one_rank(run, first))
        rank_set_add(&culprits, first->stream->rank);
    else
        for (size_t i = 0; i < looks->count; i++)
            lead_with_main_thread(looks->items[i].snapshot);
    struct survey survey = last_looks_survey(run, looks);
    if (survey.count) {
        put_string(out, "\n== Last stacks\n");
        put_tree_and_queues(out, symbolizer, &survey, &culprits);
    }
    survey_release(&survey);
    rank_set_release(&culprits);
}

int ending_write(const struct run *run, const char *directory, struct ending *ending,
                 struct error *error)
{
    struct symbolizer *symbolizer = symbolizer_create(run_path(run));
    struct last_look_list looks = last_looks_read(run, false);
    struct last_look *first = cause_find(run, &looks);
    if (first && first->snapshot && first->record.last_look.reason == LOOK_CRASH &&
        cause_is_one_rank(run, first))
        snapshot_keep_failed_thread(first->snapshot, symbolizer);
    *ending = (struct ending){.cause = cause_phrase(run, first, symbolizer)};
    char *path = format_string("%s/" ENDING_FILE, directory);
    int status = 0;
    if (ending->cause) {
        struct buffer details = {0}, text = {0};
        if (first)
            put_cause_details(&details, run, first, symbolizer);
        split_lines(&ending->details, &details);
        put_format(&text, "ended by: %s\n", ending->cause);
        put_bytes(&text, details.data, details.size);
        put_last_state(&text, run, &looks, first, symbolizer);
        status = replace_whole_file(path, text.data, text.size, 0600, error);
        buffer_release(&details);
        buffer_release(&text);
    } else {
        unlink(path);
        ending->leftovers = find_leftovers(run, &looks);
    }
    free(path);
    last_looks_release(&looks);
    symbolizer_destroy(symbolizer);
    return status;
}

void ending_release(struct ending *ending)
{
    free(ending->cause);
    free(ending->leftovers);
    remarks_release(&ending->details);
    *ending = (struct ending){0};
}
