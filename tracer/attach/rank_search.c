#include "tracer/attach/rank_search.h"

#include <inttypes.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/launch/placement.h"
#include "common/launch/proc.h"
#include "common/launch/rank.h"
#include "common/wire/attach_protocol.h"
#include "tracer/attach/connections.h"
#include "tracer/attach/launcher_signs.h"
#include "tracer/inspect/program_kind.h"

struct search {
    struct int_map *ranks;
    struct int_map claims; /* by world and rank: our number for it, plus one */
    size_t first_world_ranks;
    uint32_t job_size; /* or 0 */
    bool is_traced;
    bool knows_other_hosts;
    bool is_on_launch_host; /* where the agents will be run */
};

static void print_word(const char *before, const char *word)
{
    char *escaped = word_escape(word);
    printf("%s%s", before, escaped);
    free(escaped);
}

static const struct listed_process *find_mpi_user(const struct listed_process *process)
{
    const struct listed_process *found = process_uses_mpi(process->pid) ? process : NULL;
    for (process = process->first_child; process && !found; process = process->next_sibling)
        found = find_mpi_user(process);
    return found;
}

/* The launcher may have started a script, or `time`, that started the program. */
static const struct listed_process *find_program(const struct listed_process *process)
{
    const struct listed_process *mpi_user = process->first_child ? find_mpi_user(process) : NULL;
    while (!mpi_user && process->first_child && process_is_starter(process->pid))
        for (process = process->first_child; process->next_sibling;)
            process = process->next_sibling;
    return mpi_user ? mpi_user : process;
}

/* Of two that claim a rank, the later is something that the rank has started. */
static void add_rank(struct search *search, const struct listed_process *process,
                     const struct placement *placement)
{
    struct rank rank = placement->rank;
    uint64_t world = placement->is_spawned ? placement->world : 0;
    while (world && int_map_get(&search->claims, hash_number(world, rank.number)))
        world = world_key(hash_number(world, 0));
    uint64_t claim = hash_number(world, rank.number);
    process = find_program(process);
    if (!int_map_get(&search->claims, claim)) {
        int_map_put(&search->claims, claim, (void *)(search->claims.count + 1));
        search->first_world_ranks += !world;
    }
    size_t own = (uintptr_t)int_map_get(&search->claims, claim) - 1;
    const struct listed_process *rival = int_map_get(search->ranks, own);
    if (!rival || process->stat.started_ns < rival->stat.started_ns)
        int_map_put(search->ranks, own, (void *)process);
    search->job_size = world ? search->job_size : rank.count;
    int64_t boot = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
    printf(ATTACH_RANK "%zu %u %u %" PRIu64 " %" PRIu64 "\n", own, rank.number, rank.count, world,
           boot + process->stat.started_ns);
}

/* Starts an agent's words. Relative paths among them mean what they meant to the launcher. */
static void print_change_of_directory(pid_t launcher)
{
    char path[PROC_PATH_SIZE];
    const char *words[] = {"sh", "-c", "cd \"$0\" && exec \"$@\"",
                           proc_path(path, launcher, "cwd")};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        print_word(" ", words[i]);
}

/* A launcher's child has the launcher's name until it runs its own program. */
static bool has_kept_name(const struct listed_process *process)
{
    struct process_stat now;
    return process_stat_read(process->pid, &now) && strcmp(now.name, process->stat.name) == 0;
}

/* Returns whether the process is starting one of the launcher's daemons somewhere. */
static bool report_agent(const struct search *search, const struct listed_process *process)
{
    char **command = process_strings(process->pid, "cmdline");
    char *address = daemon_address(command);
    size_t host = address && has_kept_name(process) ? agent_host_index(command) : 0;
    if (host) {
        print_word(ATTACH_HOST, command[host]);
        print_word(" " ATTACH_BY_DAEMON, address);
        if (search->is_on_launch_host)
            print_change_of_directory(process->stat.parent);
        for (size_t i = 0; i < host; i++)
            print_word(" ", command[i]);
        putchar('\n');
    }
    free(address);
    free(command);
    return host;
}

static bool comes_from_other_host(const struct connection *call)
{
    in_addr_t remote = call->remote.sin_addr.s_addr;
    return call->is_accepted && remote != call->local.sin_addr.s_addr &&
           ntohl(remote) >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET;
}

static void report_callers(pid_t launcher)
{
    size_t count;
    struct connection *connections = connections_of(launcher, &count);
    char *agent = launcher_agent(launcher);
    for (const struct connection *call = connections; count--; call++) {
        char host[NI_MAXHOST];
        if (!comes_from_other_host(call) ||
            getnameinfo((const struct sockaddr *)&call->remote, sizeof call->remote, host,
                        sizeof host, NULL, 0, 0) != 0)
            continue;
        char *name = connection_name(call), *words = copy_string(agent);
        print_word(ATTACH_HOST, host);
        print_word(" " ATTACH_BY_CONNECTION, name);
        print_change_of_directory(launcher);
        for (char *rest = words, *word; (word = strsep(&rest, " "));)
            if (*word)
                print_word(" ", word);
        putchar('\n');
        free(name);
        free(words);
    }
    free(agent);
    free(connections);
}

static bool report_tracing(struct search *search, pid_t pid)
{
    char *run = search->is_traced ? NULL : traced_run_directory(pid);
    if (run) {
        print_word(ATTACH_TRACED, run);
        putchar('\n');
        search->is_traced = true;
    }
    free(run);
    return search->is_traced;
}

/* A rank is the first process to have a rank's variables that it did not inherit: a batch script
 * has some too, and so has all that it runs. */
static void visit(struct search *search, const struct listed_process *process, bool may_be_rank,
                  bool is_under_agent)
{
    if (report_tracing(search, process->pid))
        return;
    if (strcmp(process->stat.name, "srun") == 0) {
        printf(ATTACH_SRUN "%d\n", process->pid);
        search->knows_other_hosts = true;
        return;
    }
    char **environment = process_strings(process->pid, "environ");
    struct placement placement = placement_find(environment, process->stat.parent);
    bool is_daemon = is_daemon_name(process->stat.name);
    if (may_be_rank && !is_daemon && placement.starter == process->stat.parent) {
        add_rank(search, process, &placement);
    } else {
        is_under_agent = !is_daemon && (is_under_agent || report_agent(search, process));
        search->knows_other_hosts |= is_under_agent;
        for (process = process->first_child; process; process = process->next_sibling)
            visit(search, process, true, is_under_agent);
    }
    free(environment);
}

static bool has_pid(const struct listed_process *process, const char *pid)
{
    return process->pid == strtol(pid, NULL, 10);
}

static bool is_daemon_for(const struct listed_process *process, const char *address)
{
    if (!is_daemon_name(process->stat.name))
        return false;
    char **command = process_strings(process->pid, "cmdline");
    char *own_address = daemon_address(command);
    bool matches = own_address && strcmp(own_address, address) == 0;
    free(own_address);
    free(command);
    return matches;
}

static bool has_made_connection(const struct listed_process *process, const char *wanted)
{
    if (!is_daemon_name(process->stat.name))
        return false;
    size_t count;
    struct connection *connections = connections_of(process->pid, &count);
    bool found = false;
    for (size_t i = 0; i < count && !found; i++) {
        char *name = connection_name(&connections[i]);
        found = strcmp(name, wanted) == 0;
        free(name);
    }
    free(connections);
    return found;
}

static bool is_in_step(const struct listed_process *process, const char *step)
{
    int dot = (int)strcspn(step, ".");
    char *job_entry = format_string("SLURM_JOB_ID=%.*s", dot, step);
    char *step_entry = format_string("SLURM_STEP_ID=%s", step + dot + (step[dot] == '.'));
    char **environment = process_strings(process->pid, "environ");
    int matches = 0;
    for (char **entry = environment; *entry; entry++)
        matches += strcmp(*entry, job_entry) == 0 || strcmp(*entry, step_entry) == 0;
    free(environment);
    free(job_entry);
    free(step_entry);
    return matches == 2;
}

/* The process may be a script or a shell. Two jobs under it have ranks of the same numbers. */
static int find_launcher(const struct listed_process *process, pid_t *launcher, struct error *error)
{
    if (is_launcher_process_name(process->stat.name)) {
        if (*launcher)
            return error_set(
                error, "it runs several jobs; give one launcher's process id, such as %d or %d",
                *launcher, process->pid);
        *launcher = process->pid;
        return 0;
    }
    for (process = process->first_child; process; process = process->next_sibling)
        if (find_launcher(process, launcher, error) < 0)
            return -1;
    return 0;
}

int rank_search(const struct process_list *list, const char *job, struct int_map *ranks,
                struct error *error)
{
    static const struct {
        const char *prefix;
        bool (*matches)(const struct listed_process *process, const char *value);
        bool may_be_rank;
    } kinds[] = {{ATTACH_BY_PID, has_pid, false},
                 {ATTACH_BY_DAEMON, is_daemon_for, false},
                 {ATTACH_BY_CONNECTION, has_made_connection, false},
                 {ATTACH_BY_STEP, is_in_step, true}};
    size_t kind = 0;
    while (strncmp(job, kinds[kind].prefix, strlen(kinds[kind].prefix)) != 0)
        if (++kind == COUNT_OF(kinds))
            return error_set(error,
                             ATTACH_OPTION " is for lanltrace's own use; run lanltrace stacks");
    const char *value = job + strlen(kinds[kind].prefix);
    struct search search = {.ranks = ranks, .is_on_launch_host = kinds[kind].matches == has_pid};
    pid_t launcher = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct listed_process *root = &list->processes[i];
        if (!kinds[kind].matches(root, value) ||
            (root->parent && kinds[kind].matches(root->parent, value)))
            continue;
        if (kinds[kind].matches == has_pid && find_launcher(root, &launcher, error) < 0)
            return -1;
        visit(&search, root, kinds[kind].may_be_rank, false);
    }
    int_map_clear(&search.claims, NULL);
    /* Spawned ranks may be anywhere, but only Open MPI 5's daemons need to be found so. */
    bool has_all = search.job_size && search.first_world_ranks >= search.job_size;
    if (launcher && !has_all && !search.knows_other_hosts && !search.is_traced)
        report_callers(launcher);
    return 0;
}
