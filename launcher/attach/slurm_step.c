#include "launcher/attach/slurm_step.h"

#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "launcher/attach/attach_link.h"

static void keep_line(void *lines, struct attach_link *link, char *line)
{
    (void)link;
    words_add(lines, line);
}

static int run_scontrol(char *const *command, int timeout_ms, struct words *lines,
                        struct error *error)
{
    struct attach_link *link = attach_link_start("", command);
    while (link->socket >= 0 && poll(&(struct pollfd){link->socket, POLLIN, 0}, 1, timeout_ms) > 0)
        attach_link_read(link, keep_line, lines);
    int result = 0;
    if (link->complaint || link->socket >= 0)
        result = error_set(error, "%s", link->complaint ? link->complaint : "scontrol is silent");
    attach_link_destroy(link);
    return result;
}

/* The value of NAME= in one of scontrol's lines, for the caller to free; empty if it is absent. */
static char *field(const char *line, const char *name)
{
    const char *at = strstr(line, name);
    at = at ? at + strlen(name) : "";
    return copy_bytes(at, strcspn(at, " "));
}

/* Slurm may or may not give the host's domain. */
static bool is_step_of(const char *line, pid_t srun)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    char *origin = field(line, " SrunHost:Pid="), *pid = strrchr(origin, ':');
    size_t length = strcspn(host, ".");
    bool matches = pid && strtol(pid + 1, NULL, 10) == srun && strcspn(origin, ".:") == length &&
                   strncmp(origin, host, length) == 0;
    free(origin);
    return matches;
}

int slurm_step_find(struct slurm_step *step, pid_t srun, int timeout_ms, struct error *error)
{
    *step = (struct slurm_step){0};
    struct words lines = {0};
    int result = run_scontrol((char *[]){"scontrol", "--oneliner", "show", "step", NULL},
                              timeout_ms, &lines, error);
    for (size_t i = 0; result == 0 && !step->id && i < lines.count; i++) {
        if (!is_step_of(lines.items[i], srun))
            continue;
        step->id = field(lines.items[i], "StepId=");
        char *nodes = field(lines.items[i], " NodeList=");
        result = run_scontrol((char *[]){"scontrol", "show", "hostnames", nodes, NULL}, timeout_ms,
                              &step->nodes, error);
        free(nodes);
    }
    words_release(&lines);
    if (result == 0 && !step->id)
        return error_set(error,
                         "\"scontrol show step\" lists none for it; is the job still queued?");
    return result;
}

void slurm_step_add_overlap(const struct slurm_step *step, const char *node, struct words *command)
{
    words_add_all(command, (char *[]){"srun", "--overlap", "--quiet", "--nodes=1", "--ntasks=1",
                                      "--mpi=none", "--cpu-bind=none", "--chdir=/", NULL});
    words_take(command, format_string("--jobid=%.*s", (int)strcspn(step->id, "."), step->id));
    words_take(command, format_string("--nodelist=%s", node));
}

void slurm_step_release(struct slurm_step *step)
{
    free(step->id);
    words_release(&step->nodes);
}
