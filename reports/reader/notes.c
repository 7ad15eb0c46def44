#include "reports/reader/notes.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "reports/reader/transfer.h"

static const char *const meanings[NOTE_KINDS + 1] = {
    [NOTE_IO_URING] = "io_uring was used, and its requests are not in the trace",
    [NOTE_MAPPED_FILE] = "stores to files mapped with mmap are not in the trace",
    [NOTE_FOREIGN_CODE] = "32-bit calls were counted but not decoded",
    [NOTE_SETUID] = "a setuid or setgid program ran without its privilege",
    [NOTE_PTRACE_DENIED] = "the job tried to use ptrace, which a traced process cannot",
    [NOTE_UNREADABLE] = "a program's memory could not be read, so its paths are unknown",
    [NOTE_NO_FAST_PATH] = "the fast path was not used, so calls were slowed by ptrace",
    [NOTE_OUTPUT_MISSED] =
        "output that was spliced from a pipe or sent through io_uring is not in the .out file",
    [NOTE_LOCKSTEP] = "Slurm was ending the job, so the last calls waited until they were stored",
    [NOTE_NO_STUBS] = "not all library calls could be traced",
    [NOTE_LONG_PATH] = "a path was longer than 8192 bytes, so its calls are shown without it",
    [NOTE_NO_ARGUMENTS] = "the sizes, peers and tags of MPI calls are unknown",
    [NOTE_REMOTE_COMMAND] = "what this ran on another host, if anything, is not in the trace",
    [NOTE_KINDS] = "a note that this lanltrace does not know was skipped; a newer one reads it",
};

static const char *const misses[MISSES] = {
    [MISS_POLLED] = "io_uring requests that a polling kernel thread took are not in the trace",
    [MISS_UNREAD] = "io_uring requests that could not be read are not in the trace",
    [MISS_COMPLETION] =
        "io_uring completions were overwritten unseen, so their results are unknown",
};

static void add_subject(struct note_topic *topic, char *subject)
{
    bool known = false;
    for (size_t i = 0; i < topic->subject_count; i++)
        known |= strcmp(topic->subjects[i], subject) == 0;
    if (!known && topic->subject_count < REMARKS_OF_A_KIND) {
        topic->subjects[topic->subject_count++] = subject;
        return;
    }
    topic->has_more |= !known;
    free(subject);
}

void notes_add(struct notes *notes, const struct run *run, uint32_t rank, const struct record *note)
{
    if (note->kind == RECORD_MISSED) {
        struct miss_topic *topic = &notes->misses[(uint64_t)note->missed.kind % MISSES];
        rank_list_add(&topic->ranks, rank);
        topic->count += quantity(note->missed.count);
        return;
    }
    int64_t kind = note->note.kind;
    struct text subject = note->note.subject;
    if (kind < 0 || kind >= NOTE_KINDS) {
        rank_list_add(&notes->topics[NOTE_KINDS].ranks, rank);
        return;
    }
    /* A mapped file whose name is unknown may be the app's. */
    enum path_class class =
        kind == NOTE_MAPPED_FILE && subject.size ? run_path_class(run, subject) : PATH_APP;
    if (class == PATH_MPI)
        rank_list_add(&notes->with_mpi_memory, rank);
    if (class == PATH_MPI || class == PATH_OTHER)
        return;
    rank_list_add(&notes->topics[kind].ranks, rank);
    if (subject.size)
        add_subject(&notes->topics[kind],
                    note_gives_reason(kind) ? escape_controls(subject) : quote_if_needed(subject));
}

void notes_take(struct notes *notes, struct notes *of_rank, uint32_t rank)
{
    for (int kind = 0; kind <= NOTE_KINDS; kind++) {
        const struct note_topic *topic = &of_rank->topics[kind];
        if (topic->ranks.count)
            rank_list_add(&notes->topics[kind].ranks, rank);
        for (size_t i = 0; i < topic->subject_count; i++)
            add_subject(&notes->topics[kind], topic->subjects[i]);
        notes->topics[kind].has_more |= topic->has_more;
    }
    for (int kind = 0; kind < MISSES; kind++) {
        if (of_rank->misses[kind].ranks.count)
            rank_list_add(&notes->misses[kind].ranks, rank);
        notes->misses[kind].count += of_rank->misses[kind].count;
    }
    if (of_rank->with_mpi_memory.count)
        rank_list_add(&notes->with_mpi_memory, rank);
    *of_rank = (struct notes){0};
}

void notes_describe(const struct notes *notes, struct remarks *remarks)
{
    for (int kind = 0; kind <= NOTE_KINDS; kind++) {
        const struct note_topic *topic = &notes->topics[kind];
        if (!topic->ranks.count)
            continue;
        struct buffer line = {0};
        struct rank_phrase ranks = rank_list_phrase(&topic->ranks);
        put_format(&line, "%s: %s", ranks.text, meanings[kind]);
        for (size_t i = 0; i < topic->subject_count; i++)
            put_format(&line, "%s %s", i ? "," : ":", topic->subjects[i]);
        put_string(&line, topic->has_more ? " and others" : "");
        remarks_add(remarks, buffer_take_string(&line));
    }
    for (int kind = 0; kind < MISSES; kind++)
        if (notes->misses[kind].count)
            remarks_add(remarks, format_string("%s: %s: %" PRIu64,
                                               rank_list_phrase(&notes->misses[kind].ranks).text,
                                               misses[kind], notes->misses[kind].count));
}

void notes_release(struct notes *notes)
{
    for (int kind = 0; kind <= NOTE_KINDS; kind++)
        for (size_t i = 0; i < notes->topics[kind].subject_count; i++)
            free(notes->topics[kind].subjects[i]);
    *notes = (struct notes){0};
}
