/* Answers the interposer's questions. */
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/path_resolve.h"
#include "tracer/inspect/app_memory.h"
#include "tracer/library/slot_reader.h"

enum {
    MEMBERS_MAX = 1 << 24
};

typedef int64_t answerer(struct library_thread *thread, const uint64_t *words);

static int64_t give_slot(struct library_thread *thread, const uint64_t *words)
{
    if (words[0] >= LEVEL_LIMIT)
        return -1;
    struct slot_reader **reader = &thread->readers[words[0]];
    thread->slots_address = words[1];
    if (!*reader)
        *reader = slot_reader_create(thread);
    return *reader ? (int64_t)(*reader)->memory->index : -1;
}

static int64_t add_site(struct library_thread *thread, const uint64_t *words)
{
    struct slot_reader *reader = thread->readers[words[0] % LEVEL_LIMIT];
    struct site row = {.address = words[1],
                       .function = (uint16_t)(words[0] >> 8),
                       .context = reader ? reader->slot->asked_context : 0};
    const struct call_site *site =
        call_site_of(thread, &(struct caller){words[1], words[2], words[3]}, words[0] >> 32, &row);
    if (!reader || !site || !slot_reader_add_site(reader, site, row)) {
        library_report_loss(thread, "a thread calls library functions from over 16,384 places");
        return -1;
    }
    thread->library->has_attribute_callbacks |=
        site->mode != MODE_PASS && strcasestr(site->function->text, "keyval");
    thread->calls_mpi |= site->mpi.role && site->mode != MODE_PASS;
    return 0;
}

/* Every stop begins with a drain, so only a stamp from the future can have held events back. */
static int64_t make_room(struct library_thread *thread, const uint64_t *words)
{
    struct slot_reader *reader = thread->readers[words[0] % LEVEL_LIMIT];
    if (reader)
        slot_reader_feed(reader, UINT64_MAX);
    return 0;
}

static int64_t add_group(struct library_thread *thread, const uint64_t *words)
{
    if (words[1] > MEMBERS_MAX || words[2] > MEMBERS_MAX || words[3] > COMM_SELF)
        return COMM_UNKNOWN;
    struct text ranks =
        app_memory_copy(thread->actor->tid, words[0], (words[1] + words[2]) * sizeof(int32_t));
    int32_t id = ranks.data ? groups_add(&thread->library->groups, (const int32_t *)ranks.data,
                                         (int32_t)words[1], (int32_t)words[2], (int32_t)words[3])
                            : COMM_UNKNOWN;
    free((char *)ranks.data);
    return id;
}

/* As in "lustre:/scratch/file". */
static struct text without_driver(struct text name)
{
    static const char *const drivers[] = {
        "ufs:", "nfs:", "lustre:", "gpfs:", "panfs:", "pvfs2:", "daos:", "xfs:", "ime:"};
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        size_t size = strlen(drivers[i]);
        if (name.size > size && strncasecmp(name.data, drivers[i], size) == 0)
            return (struct text){name.data + size, name.size - size};
    }
    return name;
}

/* MPI has just opened it, unless it leaves that to the ranks that will do the I/O. Or 0. */
static int64_t id_of_open_file(const struct fd_table *files, struct text path)
{
    int64_t latest = 0;
    for (int fd = 0; path.data && fd < fd_table_limit(files); fd++) {
        const struct open_file *file = fd_table_get(files, fd);
        if (file && file->id > latest && text_equal(file->name, path))
            latest = file->id;
    }
    return latest;
}

static int64_t copy_group(struct library_thread *thread, const uint64_t *words)
{
    const struct open_file *here = thread->actor->directory->file;
    struct text directory = here ? here->name : (struct text){0};
    struct text name = app_memory_copy_string(thread->actor->tid, words[1]);
    char *joined = allocate(directory.size + name.size + 2);
    struct text path = path_resolve(joined, directory, without_driver(name));
    int32_t id = groups_add_copy(&thread->library->groups, (int32_t)words[0], path);
    struct group *group = groups_find(&thread->library->groups, id);
    if (group)
        group->file_id = id_of_open_file(thread->actor->files, path);
    free(joined);
    free((char *)name.data);
    return id;
}

static int64_t free_group(struct library_thread *thread, const uint64_t *words)
{
    groups_remove(&thread->library->groups, (int32_t)words[0]);
    return 0;
}

static int64_t name_group(struct library_thread *thread, const uint64_t *words)
{
    struct group *group = groups_find(&thread->library->groups, (int32_t)words[0]);
    if (group) {
        free(group->name);
        group->name = (char *)app_memory_copy_string(thread->actor->tid, words[1]).data;
    }
    return 0;
}

static int64_t hear_of_finalize(struct library_thread *thread, const uint64_t *words)
{
    (void)words;
    thread->is_finalizing = true;
    return 0;
}

static void note_undecoded_calls(const struct library_thread *thread)
{
    const char *reason = "the program called MPI before any MPI_Init or MPI_Session_init was seen";
    if (!thread->interposer->settings.flavor)
        reason = thread->interposer->flavor
                     ? "its MPI library lacks a PMPI function that decoding needs"
                     : "its MPI library has the ABI of neither Open MPI, MPICH nor the standard";
    blind_spots_note(&thread->library->observer->blind_spots, thread->actor->account,
                     NOTE_NO_ARGUMENTS, text_of(reason));
}

static int64_t hear_of_loss(struct library_thread *thread, const uint64_t *words)
{
    if (words[0] == LOSS_ARGUMENTS) {
        note_undecoded_calls(thread);
        return 0;
    }
    library_report_loss(thread, words[0] == LOSS_NO_SLOT
                                    ? "no memory to record a thread's library calls in"
                                    : "library calls are nested more than 256 deep");
    return 0;
}

int64_t consult_answer(struct library_thread *thread, const uint64_t arguments[CALL_ARGUMENTS])
{
    static answerer *const answerers[] = {
        [ASK_SLOT] = give_slot,     [ASK_SITE] = add_site,    [ASK_ROOM] = make_room,
        [ASK_GROUP] = add_group,    [ASK_COPY] = copy_group,  [TELL_FREED] = free_group,
        [TELL_LOSS] = hear_of_loss, [TELL_NAME] = name_group, [TELL_FINALIZE] = hear_of_finalize,
    };
    return arguments[1] < COUNT_OF(answerers) ? answerers[arguments[1]](thread, arguments + 2) : -1;
}
