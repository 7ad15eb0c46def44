#include "tracer/threads/launches.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/base/rank_id.h"
#include "common/launch/proc.h"
#include "common/launch/process_stat.h"

void launch_inherit(struct process *child, const struct process *parent)
{
    child->launch = parent ? parent->launch : NULL;
    if (child->launch)
        child->launch->users++;
}

static bool starts_ranks(const char *name)
{
    return is_launcher_process_name(name) ||
           name_is_among(name, "prun aprun ibrun jsrun oshrun shmemrun");
}

static bool only_asks(char *const *words)
{
    return !words[0] || !words[1] ||
           name_is_among(words[1], "-V --version -version -h --help -help --usage -info --info");
}

/* A script has its own name as a process, but its interpreter's as its first word. */
static char *const *own_words(char *const *words, const char *name)
{
    bool is_script = words[0] && words[1] && strncmp(basename(words[0]), name, strlen(name)) != 0;
    return words + is_script;
}

void launch_notice_program(struct traced_rank *rank, struct process *process)
{
    struct process_stat stat;
    if ((process->launch && !process->launch->is_script) ||
        !process_stat_read(process->account.pid, &stat))
        return;
    if (name_is_among(stat.name, "ssh rsh pdsh clush"))
        blind_spots_note(&rank->observer->blind_spots, &process->account, NOTE_REMOTE_COMMAND,
                         text_of(process->account.program));
    bool is_flux = strcmp(stat.name, "flux") == 0;
    if (!is_flux && (!starts_ranks(stat.name) || strcmp(stat.name, "prte") == 0))
        return;
    char **command = process_strings(process->account.pid, "cmdline");
    char *const *words = own_words(command, stat.name);
    if (!is_flux || (words[0] && words[1] && name_is_among(words[1], "run submit"))) {
        /* A script that runs a launcher is none itself, whatever it is called. */
        if (process->launch)
            process->launch->is_explained = true;
        launch_leave(rank, process, 0);
        struct launch *launch = process->launch = allocate(sizeof *launch);
        *launch = (struct launch){1, process->account.number, ++rank->launch_count,
                                  .is_script = words != command,
                                  .is_explained = only_asks(words + is_flux)};
        memcpy(launch->name, stat.name, sizeof launch->name);
    }
    free(command);
}

/* torchrun goes by Python's name when it is run as a module, and has a process on every host. All
 * the others are told from the scripts that set such variables by their names. */
static bool is_launcher_of(const struct placement *placement, const char *name)
{
    return placement->family->sign || starts_ranks(name) ||
           name_is_among(name, placement->family->daemons);
}

/* Each worker belongs to the first of the spawns that look alike and still lack its rank. */
static uint64_t tell_spawns_apart(struct launch *launch, const struct placement *placement)
{
    uint64_t key = hash_number(placement->world, placement->rank.number);
    uintptr_t earlier = (uintptr_t)int_map_get(&launch->workers, key);
    int_map_put(&launch->workers, key, (void *)(earlier + 1));
    return hash_number(placement->world, earlier);
}

static uint64_t key_of_world(const struct traced_rank *rank, struct launch *launch,
                             const struct placement *placement, char *const *environment,
                             const struct process *parent)
{
    const struct rank_family *family = placement->family;
    uint64_t key =
        hash_bytes(placement->restarts, placement->launch_id, strlen(placement->launch_id));
    if (family->sign) {
        const char *port = environment_value(environment, family->names[1]);
        key = hash_bytes(key, port, port ? strlen(port) : 0);
    }
    if (!family->sign || placement->is_on_one_host)
        key = hash_number(key, rank->stream);
    if (launch && placement->is_spawned)
        key = hash_number(key, tell_spawns_apart(launch, placement));
    if (launch)
        return hash_number(key, launch->ordinal);
    bool is_named = *placement->launch_id || !placement->is_on_one_host;
    return is_named ? key : hash_number(key, parent->account.number);
}

bool launch_starts_rank(const struct traced_rank *rank, const struct thread *thread,
                        char *const *environment, struct rank_identity *inner)
{
    const struct process *process = thread->process;
    const struct process *parent = int_map_get(&rank->processes, process->parent_number);
    struct process_stat stat;
    if (!parent || process->thread_count > 1)
        return false;
    struct placement placement = placement_find(environment, parent->account.pid);
    if (placement.starter != parent->account.pid || !process_stat_read(placement.starter, &stat) ||
        !is_launcher_of(&placement, stat.name) || placement.rank.number >= INNER_RANK_LIMIT)
        return false;
    struct launch *launch = process->launch;
    *inner = (struct rank_identity){
        placement.rank, world_key(key_of_world(rank, launch, &placement, environment, parent)), ""};
    snprintf(inner->origin, sizeof inner->origin, "%s",
             placement.is_spawned     ? SPAWN_ORIGIN
             : launch                 ? launch->name
             : placement.family->sign ? "torchrun"
                                      : stat.name);
    return true;
}

void launch_leave(struct traced_rank *rank, struct process *process, int64_t time)
{
    struct launch *launch = process->launch;
    if (launch && launch->process == process->account.number && !launch->is_explained) {
        struct record record =
            account_record(&process->account, RECORD_UNSEEN, process->account.pid, time);
        record.unseen.cause = UNSEEN_LAUNCH;
        record.unseen.program = text_of(launch->name);
        journal_add(rank->observer->journal, &record);
    }
    if (launch && --launch->users == 0) {
        int_map_clear(&launch->workers, NULL);
        free(launch);
    }
}
