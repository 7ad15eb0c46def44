#include "skew/probe.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/buffer.h"
#include "common/base/memory.h"
#include "common/base/whole_file.h"
#include "common/format/run_directory.h"
#include "skew/probe_cache.h"
#include "skew/probe_results.h"
#include "skew/quiet_command.h"

#define TIME_LIMIT_VARIABLE "LANLTRACE_PROBE_TIMEOUT"

enum {
    DEFAULT_TIME_LIMIT_S = 120,
    MAX_TIME_LIMIT_S = 86400,
    /* The ranks' own limit comes later, so that the launcher gets to end them in good order. */
    RANK_EXTRA_TIME_S = 5,
};

struct probe {
    struct cached_probe cached;
    char *run_directory;
    char *program;              /* as the headings show it */
    char *copy, *results, *log; /* paths in records/ */
    int time_limit_s;
    char rank_time_limit[16];
    char *words[4];
};

/* ./app "-size" "32768", on one line whatever the words hold. */
static char *quote_program(char *const *program)
{
    struct buffer text = {0};
    for (char *const *word = program; *word; word++) {
        put_string(&text, word == program ? "" : " \"");
        for (const unsigned char *at = (const unsigned char *)*word; *at; at++)
            put_format(&text, iscntrl(*at) ? "\\%03o" : strchr("\"\\", *at) ? "\\%c" : "%c", *at);
        put_string(&text, word == program ? "" : "\"");
    }
    return buffer_take_string(&text);
}

static int read_time_limit(struct probe *probe, struct error *error)
{
    const char *text = getenv(TIME_LIMIT_VARIABLE);
    long seconds = DEFAULT_TIME_LIMIT_S;
    if (text && *text) {
        char *end;
        seconds = strtol(text, &end, 10);
        if (*end || seconds < 1 || seconds > MAX_TIME_LIMIT_S)
            return error_set(error, "%s is \"%s\"; it must be whole seconds from 1 to %d",
                             TIME_LIMIT_VARIABLE, text, MAX_TIME_LIMIT_S);
    }
    probe->time_limit_s = seconds;
    snprintf(probe->rank_time_limit, sizeof probe->rank_time_limit, "%d",
             probe->time_limit_s + RANK_EXTRA_TIME_S);
    return 0;
}

/* The command comes last, on a line of its own, ready to be pasted. */
static int add_way_out(const struct probe *probe, const char *what, const char *advice,
                       struct error *error)
{
    struct error cause = *error;
    char *command = cached_probe_build_command(&probe->cached);
    bool has_log = access(probe->log, F_OK) == 0;
    error_set(error,
              "%s: %s%s\n"
              "The job is traced all the same, and clocks are measured while it runs. %s"
              "To build the probe by hand, with the compiler of the job's MPI:\n    %s",
              what, cause.text, has_log ? " (see " RUN_RECORDS "/probe.log)" : "", advice, command);
    free(command);
    return -1;
}

/* Every host must see the run directory, but need not see the cache. The cached binary serves
 * where the run's file system is full or forbids programs. */
static char *binary_for_all_hosts(const struct probe *probe)
{
    struct error ignored;
    size_t size;
    char *bytes = read_whole_file(probe->cached.binary, &size);
    bool copied = bytes && replace_whole_file(probe->copy, bytes, size, 0700, &ignored) == 0;
    free(bytes);
    return copied && access(probe->copy, X_OK) == 0 ? probe->copy : probe->cached.binary;
}

static int prepare(struct probe *probe, const char *launcher, const char *program,
                   struct error *error)
{
    if (read_time_limit(probe, error) != 0 ||
        cached_probe_open(&probe->cached, launcher, program, error) != 0)
        return error_add_context(error, "no clock probe");
    if (cached_probe_build(&probe->cached, probe->log, error) != 0)
        return add_way_out(probe, "cannot build the clock probe", "", error);
    unlink(probe->log);
    probe->words[0] = binary_for_all_hosts(probe);
    probe->words[1] = probe->results;
    probe->words[2] = probe->rank_time_limit;
    return 0;
}

struct probe *probe_create(const char *launcher, const char *run_directory, char *const *program,
                           struct error *error)
{
    struct probe *probe = allocate(sizeof *probe);
    probe->run_directory = copy_string(run_directory);
    probe->program = quote_program(program);
    probe->copy = format_string("%s/" RUN_RECORDS "/clock-probe", run_directory);
    probe->results = format_string("%s/" RUN_RECORDS "/probe.results", run_directory);
    probe->log = format_string("%s/" RUN_RECORDS "/probe.log", run_directory);
    if (prepare(probe, launcher, program[0], error) == 0)
        return probe;
    probe_destroy(probe);
    return NULL;
}

void probe_destroy(struct probe *probe)
{
    if (!probe)
        return;
    unlink(probe->copy);
    cached_probe_release(&probe->cached);
    free(probe->log);
    free(probe->results);
    free(probe->copy);
    free(probe->program);
    free(probe->run_directory);
    free(probe);
}

char *const *probe_words(const struct probe *probe)
{
    return probe->words;
}

static int explain(const struct probe *probe, enum probe_moment moment,
                   enum quiet_command_outcome outcome, struct error *error)
{
    char what[64];
    snprintf(what, sizeof what, "the clock probe %s the job failed", probe_moment_name(moment));
    if (outcome == QUIET_COMMAND_INTERRUPTED)
        return error_add_context(error, "%s", what);
    const char *advice = outcome == QUIET_COMMAND_TIMED_OUT ? "Set " TIME_LIMIT_VARIABLE
                                                              " to allow more seconds, or skip the "
                                                              "probe with --no-skew. "
                                                            : "--no-skew skips the probe. ";
    return add_way_out(probe, what, advice, error);
}

int probe_run(struct probe *probe, enum probe_moment moment, char *const *command,
              struct error *error)
{
    /* Made here, because NFS would remember that we had looked for it in vain. */
    if (finish_writing(fopen(probe->results, "we"), probe->results, error) != 0)
        return error_add_context(error, "no clock probe");
    struct quiet_command launch = {
        .command = command,
        .log = probe->log,
        .time_limit_s = probe->time_limit_s,
        .has_delivered = probe_results_are_complete,
        .subject = probe->results,
    };
    enum quiet_command_outcome outcome = quiet_command_run(&launch, error);
    int result;
    if (outcome == QUIET_COMMAND_DONE) {
        unlink(probe->log);
        result = probe_results_store(probe->results, probe->run_directory, moment, probe->program,
                                     error);
    } else {
        result = explain(probe, moment, outcome, error);
    }
    unlink(probe->results);
    return result;
}
