/* A job that was started without lanltrace. A helper on this host says which ranks are here and
 * which other hosts the launcher went to; helpers on those do the same. */
#include <nettle/base64.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/descriptors.h"
#include "common/base/escape.h"
#include "common/base/memory.h"
#include "common/base/quote.h"
#include "common/base/shell_quote.h"
#include "common/base/version.h"
#include "common/wire/attach_protocol.h"
#include "launcher/attach/attach_link.h"
#include "launcher/attach/found_ranks.h"
#include "launcher/attach/slurm_step.h"
#include "launcher/attach/snapshot_source.h"
#include "launcher/launch/tracer_words.h"

enum {
    /* sshd turns connections away when many are starting at once, as through one jump host. */
    STARTING_MAX = 32
};

struct route {
    char *host;
    struct words command;
};

struct attached_job {
    struct snapshot_source source;
    const struct attach_settings *settings; /* while the ranks are being found */
    struct words helper;
    size_t route_count, link_count; /* links[i] has taken routes[i] */
    struct route *routes;
    struct attach_link **links;
    struct found_ranks found;
    char *run_directory;
    struct survey *survey; /* while one is being filled */
};

static char *next_word(char **rest)
{
    char *word = strsep(rest, " ");
    return word ? word_unescape(word) : "";
}

/* `command` is the agent's words, and is taken. A shell reads the rest if `needs_quoting`. */
static void add_route(struct attached_job *job, const char *host, struct words command,
                      const char *which_job, bool needs_quoting)
{
    for (size_t i = 0; i < job->route_count; i++) {
        if (strcmp(job->routes[i].host, host) == 0) {
            words_release(&command);
            return;
        }
    }
    char *escaped = word_escape(which_job);
    char *helper[] = {job->helper.items[0], ATTACH_OPTION, escaped, NULL};
    if (needs_quoting)
        words_take(&command, shell_join(helper));
    else
        words_add_all(&command, helper);
    free(escaped);
    ARRAY_APPEND(job->routes, job->route_count, (struct route){copy_string(host), command});
}

/* A shell reads the user's command, as it does for GIT_SSH_COMMAND. */
static void add_agent(const struct attached_job *job, const char *host, struct words *command)
{
    char *script = format_string("exec %s \"$@\"", job->settings->agent);
    words_add_all(command, (char *[]){"sh", "-c", script, "sh", (char *)host, NULL});
    free(script);
}

static void on_rank(struct attached_job *job, struct attach_link *link, char *rest)
{
    found_ranks_add(&job->found, link, rest);
}

static void on_host(struct attached_job *job, struct attach_link *link, char *rest)
{
    (void)link;
    const char *host = next_word(&rest), *which_job = next_word(&rest);
    struct words command = {0};
    if (job->settings->agent) {
        add_agent(job, host, &command);
    } else {
        while (rest)
            words_add(&command, next_word(&rest));
        words_add(&command, host);
    }
    add_route(job, host, command, which_job, true);
}

static void on_srun(struct attached_job *job, struct attach_link *link, char *rest)
{
    (void)link;
    struct slurm_step step;
    struct error error;
    if (slurm_step_find(&step, (pid_t)strtol(rest, NULL, 10), job->settings->timeout_ms, &error) <
        0)
        tell_user("cannot find the step of srun %s: %s", rest, error.text);
    for (size_t i = 0; i < step.nodes.count; i++) {
        char *which_job = format_string(ATTACH_BY_STEP "%s", step.id);
        struct words command = {0};
        if (job->settings->agent)
            add_agent(job, step.nodes.items[i], &command);
        else
            slurm_step_add_overlap(&step, step.nodes.items[i], &command);
        add_route(job, step.nodes.items[i], command, which_job, job->settings->agent);
        free(which_job);
    }
    slurm_step_release(&step);
}

static void on_traced(struct attached_job *job, struct attach_link *link, char *rest)
{
    (void)link;
    if (!job->run_directory)
        job->run_directory = copy_string(next_word(&rest));
}

static void on_complaint(struct attached_job *job, struct attach_link *link, char *rest)
{
    (void)job;
    free(link->complaint);
    link->complaint = escape_controls(text_of(rest));
}

static void on_ready(struct attached_job *job, struct attach_link *link, char *rest)
{
    (void)job;
    link->is_ready = true;
    if (strcmp(rest, LANLTRACE_VERSION) != 0)
        tell_user("%s has another version of lanltrace; install the same on all hosts", link->host);
}

static void on_snapshot(struct attached_job *job, struct attach_link *link, char *rest)
{
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    size_t size = strlen(rest);
    char *bytes = allocate(size + 1);
    struct snapshot *snapshot = base64_decode_update(&decoder, &size, (uint8_t *)bytes, size, rest)
                                    ? snapshot_decode((struct text){bytes, size})
                                    : NULL;
    free(bytes);
    const struct found_rank *rank = snapshot ? int_map_remove(&link->owed, snapshot->rank) : NULL;
    if (rank) {
        snapshot->rank = rank->id;
        survey_add(job->survey, snapshot);
    } else {
        snapshot_destroy(snapshot);
    }
}

static void on_line(void *context, struct attach_link *link, char *line)
{
    static const struct {
        const char *start;
        bool comes_when_ready;
        void (*handle)(struct attached_job *job, struct attach_link *link, char *rest);
    } kinds[] = {{ATTACH_RANK, false, on_rank},        {ATTACH_HOST, false, on_host},
                 {ATTACH_SRUN, false, on_srun},        {ATTACH_TRACED, false, on_traced},
                 {ATTACH_FAILED, false, on_complaint}, {ATTACH_READY, false, on_ready},
                 {ATTACH_SNAPSHOT, true, on_snapshot}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        char *start = strstr(line, kinds[i].start); /* a login's last words may lack a newline */
        if (start && link->is_ready == kinds[i].comes_when_ready) {
            kinds[i].handle(context, link, start + strlen(kinds[i].start));
            return;
        }
    }
    if (*line)
        on_complaint(context, link, line);
}

static bool is_awaited(const struct attached_job *job, const struct attach_link *link)
{
    return link->socket >= 0 && (job->survey ? link->owed.count > 0 : !link->is_ready);
}

/* Returns false once there is nothing to wait for, or no time. */
static bool hear_from_links(struct attached_job *job, int64_t deadline)
{
    struct pollfd *polled = allocate(job->link_count * sizeof *polled);
    bool waits = false;
    for (size_t i = 0; i < job->link_count; i++) {
        bool awaited = is_awaited(job, job->links[i]);
        polled[i] = (struct pollfd){awaited ? job->links[i]->socket : -1, POLLIN, 0};
        waits |= awaited;
    }
    int64_t left_ms = (deadline - monotonic_ns()) / MILLISECOND_NS;
    waits = waits && left_ms > 0 && poll(polled, job->link_count, (int)left_ms) > 0;
    for (size_t i = 0; waits && i < job->link_count; i++)
        if (polled[i].revents)
            attach_link_read(job->links[i], on_line, job);
    free(polled);
    return waits;
}

static bool has_found_all(const struct attached_job *job)
{
    return job->run_directory || (job->link_count && job->links[0]->is_ready &&
                                  found_ranks_fill_first_world(&job->found));
}

/* Each host has the whole time limit. */
static void find_ranks(struct attached_job *job)
{
    int64_t deadline = 0;
    do {
        size_t starting = 0;
        for (size_t i = 0; i < job->link_count; i++)
            starting += is_awaited(job, job->links[i]);
        for (; job->link_count < job->route_count && starting < STARTING_MAX && !job->run_directory;
             starting += job->links[job->link_count - 1]->socket >= 0) {
            const struct route *route = &job->routes[job->link_count];
            ARRAY_APPEND(job->links, job->link_count,
                         attach_link_start(route->host, route->command.items));
            deadline = monotonic_ns() + job->settings->timeout_ms * MILLISECOND_NS;
        }
    } while (!job->run_directory && hear_from_links(job, deadline));
}

/* Or NULL. */
static const char *why_unreached(const struct attached_job *job, size_t route)
{
    if (route >= job->link_count)
        return "too many other hosts are silent";
    const struct attach_link *link = job->links[route];
    if (link->is_ready)
        return NULL;
    if (link->socket >= 0)
        return "no answer in time; see --timeout and --agent";
    return link->complaint ? link->complaint : "the agent ended without a word; see --agent";
}

static int check_findings(const struct attached_job *job, pid_t launcher, struct error *error)
{
    if (job->run_directory)
        return 0;
    if (why_unreached(job, 0))
        return error_set(error, "cannot look under process %d: %s", launcher,
                         why_unreached(job, 0));
    for (size_t i = 1; i < job->route_count && !has_found_all(job); i++)
        if (why_unreached(job, i))
            tell_user("cannot look for ranks on %s: %s", job->routes[i].host,
                      why_unreached(job, i));
    if (job->found.count)
        return 0;
    return error_set(
        error, "found no ranks under process %d%s", launcher,
        job->route_count > 1 ? "" : "; give the process id of a running mpirun, mpiexec or srun");
}

static int ask(struct snapshot_source *source, const struct snapshot_request *request,
               struct survey *survey, struct error *error)
{
    (void)error;
    struct attached_job *job = (struct attached_job *)source;
    for (size_t i = 0; i < job->link_count; i++)
        int_map_clear(&job->links[i]->owed, NULL);
    for (struct found_rank *rank = job->found.items; rank < job->found.items + job->found.count;
         rank++) {
        struct attach_link *link = (struct attach_link *)rank->helper;
        if (link->is_ready && rank_set_has(&survey->asked, rank->id))
            int_map_put(&link->owed, rank->own, rank);
    }
    for (size_t i = 0; i < job->link_count; i++) {
        struct attach_link *link = job->links[i];
        struct buffer line = {0};
        put_format(&line, "%u %d", request->parts, request->signal);
        INT_MAP_FOR_EACH (struct found_rank, rank, &link->owed)
            put_format(&line, " %u", rank->own);
        put_char(&line, '\n');
        if (link->owed.count)
            attach_link_send(link, (struct text){line.data, line.size});
        buffer_release(&line);
    }
    job->survey = survey;
    int64_t deadline = monotonic_ns() + request->timeout_ms * MILLISECOND_NS;
    while (hear_from_links(job, deadline))
        ;
    return 0;
}

static void close_job(struct snapshot_source *source)
{
    struct attached_job *job = (struct attached_job *)source;
    for (size_t i = 0; i < job->link_count; i++)
        attach_link_destroy(job->links[i]);
    for (size_t i = 0; i < job->route_count; i++) {
        free(job->routes[i].host);
        words_release(&job->routes[i].command);
    }
    free(job->links);
    free(job->routes);
    words_release(&job->helper);
    found_ranks_release(&job->found);
    rank_set_release(&source->ranks);
    free(job);
}

/* Not even root, who would otherwise run whatever agent another user's command line names. */
static int check_owner(pid_t launcher, struct error *error)
{
    char *path = format_string("/proc/%d", launcher);
    struct stat status;
    int result = stat(path, &status);
    free(path);
    if (result != 0)
        return error_set(error, "there is no process %d on this host", launcher);
    if (status.st_uid != geteuid())
        return error_set(error, "process %d belongs to user %u; only a job's owner may do this",
                         launcher, status.st_uid);
    return 0;
}

struct snapshot_source *snapshot_source_of_launcher(pid_t launcher,
                                                    const struct attach_settings *settings,
                                                    char **run_directory, struct error *error)
{
    struct attached_job *job = allocate(sizeof *job);
    *job = (struct attached_job){.source = {.ask = ask, .close = close_job}, .settings = settings};
    if (check_owner(launcher, error) == 0 && tracer_words_add_path(&job->helper, error) == 0) {
        struct rlimit limit; /* one descriptor a host */
        if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
            setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
        descriptors_withhold_from_programs();
        char *which_job = format_string(ATTACH_BY_PID "%d", launcher);
        add_route(job, "this host", (struct words){0}, which_job, false);
        free(which_job);
        find_ranks(job);
        found_ranks_number(&job->found, &job->source.ranks);
        *run_directory = job->run_directory;
        if (check_findings(job, launcher, error) == 0 && !job->run_directory)
            return &job->source;
    }
    close_job(&job->source);
    return NULL;
}
