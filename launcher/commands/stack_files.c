#include "launcher/commands/stack_files.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/base/memory.h"
#include "common/base/whole_file.h"
#include "reports/stacks/render.h"

#define RESULTS "STAT_results"

enum {
    PRIVATE_DIRECTORY = 0700, /* variables may hold anything */
    PRIVATE_FILE = 0600,
};

static const struct {
    const char *ending;
    void (*render)(struct buffer *out, const struct stack_tree *tree);
} formats[] = {{"dot", put_tree_dot}, {"html", put_tree_html}};

/* With its parents. Leaves errno at EEXIST if it was there. */
static int make_directory(char *path)
{
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, PRIVATE_DIRECTORY);
        *slash = '/';
    }
    return mkdir(path, PRIVATE_DIRECTORY);
}

static char *make_results_directory(const char *chosen, const char *program, struct error *error)
{
    for (unsigned number = 0;; number++) {
        char *path =
            chosen ? copy_string(chosen) : format_string(RESULTS "/%s.%04u", program, number);
        if (make_directory(path) == 0 || (chosen && errno == EEXIST))
            return path;
        bool is_taken = errno == EEXIST;
        if (!is_taken)
            error_set(error, "cannot make %s: %s; choose another directory with -o", path,
                      strerror(errno));
        free(path);
        if (!is_taken)
            return NULL;
    }
}

int stack_files_write(const struct stack_tree *tree, const char *directory, struct error *error)
{
    char *made = make_results_directory(directory, tree->program, error);
    int result = made ? 0 : -1;
    for (size_t i = 0; result == 0 && i < COUNT_OF(formats); i++) {
        struct buffer text = {0};
        formats[i].render(&text, tree);
        char *path = format_string("%s/%s.%s", made, tree->program, formats[i].ending);
        result = replace_whole_file(path, text.data, text.size, PRIVATE_FILE, error);
        free(path);
        buffer_release(&text);
    }
    if (result == 0)
        tell_user("wrote %s/%s.dot and .html", made, tree->program);
    free(made);
    return result;
}
