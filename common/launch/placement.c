#include "common/launch/placement.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/launch/proc.h"
#include "common/launch/process_stat.h"

enum {
    /* Scripts may stand between the launcher and the program. */
    ANCESTORS_SEARCHED = 16
};

uint64_t world_key(uint64_t hash)
{
    return hash >> 16 | 1;
}

static bool differs(char *const *own, char *const *inherited, const char *name)
{
    return !text_equal(text_of(environment_value(own, name)),
                       text_of(environment_value(inherited, name)));
}

/* Scripts often copy the rank into the variable that another launcher would have set. */
static bool was_set_after(const struct rank_family *family, char *const *own,
                          char *const *inherited)
{
    return differs(own, inherited, family->number) || differs(own, inherited, family->names[0]) ||
           (!family->names[0] && differs(own, inherited, family->counts[0]));
}

/* The first whose variables are there, and that the daemon of this name sets or, failing that, that
 * were set after `inherited`. Either may be NULL for any. */
static const struct rank_family *find_family(char *const *own, const char *daemon,
                                             char *const *inherited)
{
    const struct rank_family *set_since = NULL;
    for (const struct rank_family *family = rank_families; family->number; family++) {
        if (!rank_of_family(family, own, &(struct rank){0}))
            continue;
        if (daemon && name_is_among(daemon, family->daemons))
            return family;
        if (!set_since && (!inherited || was_set_after(family, own, inherited)))
            set_since = family;
    }
    return set_since;
}

/* PALS leaves an outer launcher's PMI_SIZE as it finds it. */
static void take_family(struct placement *placement, const struct rank_family *family,
                        char *const *own, char *const *inherited)
{
    placement->family = family;
    rank_of_family(family, own, &placement->rank);
    bool is_borrowed =
        family->names[0] && text_equal(text_of(family->counts[0]), text_of("PMI_SIZE"));
    if (is_borrowed && inherited && !differs(own, inherited, family->counts[0]))
        placement->rank.count = 0;
}

/* A family that a script has set alone, with the same rank and no size, yields to the next. */
static void ask_ancestors(struct placement *placement, char *const *own, pid_t pid)
{
    struct process_stat stat;
    char **nearer = NULL;
    for (int i = 0; i < ANCESTORS_SEARCHED && pid > 0 && process_stat_read(pid, &stat);
         i++, pid = stat.parent) {
        char **inherited = process_strings(pid, "environ");
        const struct rank_family *family = find_family(nearer ? nearer : own, stat.name, inherited);
        struct placement found = {.starter = pid};
        if (family && rank_of_family(family, own, &found.rank)) {
            take_family(&found, family, own, inherited);
            if (!placement->starter || found.rank.number == placement->rank.number)
                *placement = found;
        }
        free(nearer);
        nearer = inherited;
        if (family && (found.rank.count || environment_value(own, family->names[0]) ||
                       name_is_among(stat.name, family->daemons)))
            break;
    }
    free(nearer);
}

static const char *word_after(char *const *words, const char *option)
{
    while (*words && strcmp(*words, option) != 0)
        words++;
    return *words ? words[1] : NULL;
}

static uint64_t hash_string(uint64_t seed, const char *string)
{
    return hash_bytes(seed, string, string ? strlen(string) : 0);
}

/* Hydra has no variable for it, but every host's proxy is told the same host and port at which to
 * reach mpiexec, and the number of its group of processes. */
static uint64_t name_hydra_launch(struct placement *placement)
{
    if (!placement->starter)
        return 0;
    char **words = process_strings(placement->starter, "cmdline");
    const char *port = word_after(words, "--proxy-id") ? word_after(words, "--control-port") : NULL;
    const char *group = port ? word_after(words, "--pgid") : NULL;
    placement->is_spawned |= group && strcmp(group, "0") != 0;
    uint64_t name = port ? hash_string(hash_string(0, port), group) : 0;
    free(words);
    return name;
}

/* torchrun's is "none" unless it has a rendezvous of its own, and its port changes at a restart. */
static uint64_t name_launch(struct placement *placement, char *const *own)
{
    const struct rank_family *family = placement->family;
    if (!family->names[0])
        return name_hydra_launch(placement);
    const char *first = environment_value(own, family->names[0]);
    if (!first || !*first || strcmp(first, "none") == 0)
        return 0;
    return hash_string(hash_string(0, first),
                       family->restarts ? NULL : environment_value(own, family->names[1]));
}

static uint32_t number_in(char *const *environment, const char *name)
{
    const char *value = environment_value(environment, name);
    return value ? strtoul(value, NULL, 10) : 0;
}

struct placement placement_find(char *const *environment, pid_t parent)
{
    const struct rank_family *first = find_family(environment, NULL, NULL);
    struct placement placement = {.rank = {0, 1}, .is_on_one_host = true};
    if (!first)
        return placement;
    take_family(&placement, first, environment, NULL);
    ask_ancestors(&placement, environment, parent);

    const struct rank_family *family = placement.family;
    uint32_t count = placement.rank.count;
    placement.is_on_one_host = count == 1 || number_in(environment, family->hosts) == 1 ||
                               (count && number_in(environment, family->ranks_here) == count);
    placement.is_spawned = environment_value(environment, family->spawned);
    placement.restarts = number_in(environment, family->restarts);
    uint64_t name = name_launch(&placement, environment);
    if (name)
        snprintf(placement.launch_id, sizeof placement.launch_id, "%016" PRIx64, name);
    if (placement.is_spawned || placement.restarts)
        placement.world =
            world_key(hash_number(name, placement.is_spawned ? count : placement.restarts));
    return placement;
}
