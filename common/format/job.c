#include "common/format/job.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/base/memory.h"
#include "common/base/version.h"
#include "common/format/json_file.h"
#include "common/format/run_directory.h"

/* JSON holds only UTF-8, so every string is stored escaped. */
static const struct string_field {
    const char *key;
    size_t offset;
    bool optional;
} string_fields[] = {
    {"id", offsetof(struct job, id), false},
    {"directory", offsetof(struct job, directory), false},
    {"host", offsetof(struct job, host), false},
    {"machine", offsetof(struct job, machine), true},
    {"version", offsetof(struct job, version), false},
    {"filter", offsetof(struct job, filter), false},
    {"path_filter", offsetof(struct job, path_filter), true},
    {"calls", offsetof(struct job, logged_functions), true},
    {"count_calls", offsetof(struct job, counted_functions), true},
};

static char **string_in(const struct job *job, const struct string_field *field)
{
    return (char **)((const char *)job + field->offset);
}

static char *new_id(void)
{
    /* Uniqueness is all that is needed, so the time serves until the kernel has entropy. */
    uint64_t id = clock_ns(CLOCK_REALTIME);
    (void)!getrandom(&id, sizeof id, GRND_NONBLOCK);
    return format_string("%016" PRIx64, id);
}

static char *copy_if_given(const char *string)
{
    return string ? copy_string(string) : NULL;
}

struct job *job_create(char *const *command, const struct capture_settings *capture)
{
    struct utsname system;
    uname(&system);
    char *directory = getcwd(NULL, 0);
    const char *filter = capture->filter ? capture->filter : capture->filter_file;

    struct job *job = allocate(sizeof *job);
    *job = (struct job){
        .id = new_id(),
        .directory = directory ? directory : copy_string("."),
        .host = copy_string(system.nodename),
        .machine = copy_string(system.machine),
        .version = copy_string(LANLTRACE_VERSION),
        .filter = copy_string(filter ? filter : "default"),
        .path_filter = copy_if_given(capture->path_filter),
        .logged_functions = copy_if_given(capture->logged_functions),
        .counted_functions = copy_if_given(capture->counted_functions),
        .sockets = capture->sockets,
        .count_uncaptured = capture->count_uncaptured,
        .fast_path = capture->fast_path,
        .started_wall_ns = clock_ns(CLOCK_REALTIME),
    };
    size_t count = 0;
    for (char *const *word = command; *word; word++)
        ARRAY_APPEND(job->command, count, copy_string(*word));
    ARRAY_APPEND(job->command, count, NULL);
    return job;
}

void job_destroy(struct job *job)
{
    if (!job)
        return;
    for (size_t i = 0; i < COUNT_OF(string_fields); i++)
        free(*string_in(job, &string_fields[i]));
    for (char **word = job->command; word && *word; word++)
        free(*word);
    free(job->command);
    free(job);
}

static json_t *encode_string(const char *string)
{
    if (!string)
        return json_null();
    char *escaped = word_escape(string);
    json_t *value = json_string(escaped);
    free(escaped);
    return value;
}

static char *decode_string(const json_t *value)
{
    return json_is_string(value) ? word_unescape(copy_string(json_string_value(value))) : NULL;
}

static json_t *encode_job(const struct job *job)
{
    json_t *command = json_array();
    for (char **word = job->command; *word; word++)
        json_array_append_new(command, encode_string(*word));
    json_t *root =
        json_pack("{si so sb sb sb sI sI si}", "format", RUN_FORMAT, "command", command, "sockets",
                  job->sockets, "count_uncaptured", job->count_uncaptured, "fast_path",
                  job->fast_path, "started_wall_ns", (json_int_t)job->started_wall_ns,
                  "ended_wall_ns", (json_int_t)job->ended_wall_ns, "wait_status", job->wait_status);
    if (job->ending_signal) {
        json_object_set_new(root, "ending_signal", json_integer(job->ending_signal));
        json_object_set_new(root, "signalled_wall_ns", json_integer(job->signalled_wall_ns));
    }
    if (job->ranks)
        json_object_set_new(root, "ranks", json_integer(job->ranks));
    for (size_t i = 0; i < COUNT_OF(string_fields); i++)
        json_object_set_new(root, string_fields[i].key,
                            encode_string(*string_in(job, &string_fields[i])));
    return root;
}

static bool decode_job(struct job *job, json_t *root)
{
    json_t *command;
    json_int_t started, ended;
    int sockets, count_uncaptured, fast_path;
    if (json_unpack(root, "{so sb sb sb sI sI si}", "command", &command, "sockets", &sockets,
                    "count_uncaptured", &count_uncaptured, "fast_path", &fast_path,
                    "started_wall_ns", &started, "ended_wall_ns", &ended, "wait_status",
                    &job->wait_status) < 0)
        return false;
    json_int_t ranks = json_integer_value(json_object_get(root, "ranks"));
    job->ranks = ranks > 0 && ranks <= INT32_MAX ? (int)ranks : 0;
    job->ending_signal = (int)json_integer_value(json_object_get(root, "ending_signal"));
    job->signalled_wall_ns = json_integer_value(json_object_get(root, "signalled_wall_ns"));
    job->sockets = sockets;
    job->count_uncaptured = count_uncaptured;
    job->fast_path = fast_path;
    job->started_wall_ns = started;
    job->ended_wall_ns = ended;

    job->command = allocate((json_array_size(command) + 1) * sizeof *job->command);
    for (size_t i = 0; i < json_array_size(command); i++)
        if (!(job->command[i] = decode_string(json_array_get(command, i))))
            return false;
    for (size_t i = 0; i < COUNT_OF(string_fields); i++) {
        const struct string_field *field = &string_fields[i];
        *string_in(job, field) = decode_string(json_object_get(root, field->key));
        if (!*string_in(job, field) && !field->optional)
            return false;
    }
    return json_is_array(command);
}

int job_save(const struct job *job, const char *run_directory, struct error *error)
{
    return json_file_save(run_directory, RUN_JOB_NAME, encode_job(job), error);
}

static json_t *load_json(const char *run_directory, const char *path, struct error *error)
{
    if (access(path, R_OK) < 0) {
        if (errno == ENOENT || errno == ENOTDIR)
            error_set(error, "%s is not a run directory: it has no " RUN_JOB_FILE, run_directory);
        else
            error_set_errno(error, "cannot read %s", path);
        return NULL;
    }
    json_error_t problem;
    json_t *root = json_load_file(path, 0, &problem);
    if (!root)
        error_set(error, "%s is damaged at line %d: %s", path, problem.line, problem.text);
    return root;
}

struct job *job_load(const char *run_directory, struct error *error)
{
    char *path = format_string("%s/" RUN_JOB_FILE, run_directory);
    json_t *root = load_json(run_directory, path, error);
    json_int_t format = json_integer_value(json_object_get(root, "format"));
    struct job *job = allocate(sizeof *job);
    job->format = (int)format;
    if (format < 1 || format > RUN_FORMAT || !decode_job(job, root)) {
        if (format > RUN_FORMAT)
            error_set(error, "%s has format %lld, but this lanltrace reads %d; use a newer one",
                      run_directory, (long long)format, RUN_FORMAT);
        else if (root)
            error_set(error, "%s is damaged: a field is missing or has the wrong type", path);
        job_destroy(job);
        job = NULL;
    }
    json_decref(root);
    free(path);
    return job;
}
