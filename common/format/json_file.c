#include "common/format/json_file.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/memory.h"
#include "common/base/whole_file.h"
#include "common/format/run_directory.h"

int json_file_load(const char *run_directory, const char *name, json_t **root, struct error *error)
{
    char *path = format_string("%s/" RUN_RECORDS "/%s", run_directory, name);
    struct stat status;
    json_error_t problem;
    bool exists = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    *root = exists ? json_load_file(path, 0, &problem) : NULL;
    int result = 0;
    if (exists && !*root)
        result = error_set(error, "cannot read %s: %s%s", path, problem.text,
                           problem.line < 0 ? "" : "; remove it to read the run without it");
    free(path);
    return result;
}

int json_file_write(const char *path, json_t *root, const char *why_no_text, struct error *error)
{
    char *text = json_dumps(root, JSON_INDENT(2));
    int result = text ? replace_whole_file(path, text, strlen(text), 0600, error)
                      : error_set(error, "cannot write %s: %s", path, why_no_text);
    free(text);
    json_decref(root);
    return result;
}

int json_file_save(const char *run_directory, const char *name, json_t *root, struct error *error)
{
    char *path = format_string("%s/" RUN_RECORDS "/%s", run_directory, name);
    int result = json_file_write(path, root, "out of memory", error);
    free(path);
    return result;
}
