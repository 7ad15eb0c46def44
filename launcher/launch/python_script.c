#include "launcher/launch/python_script.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"

/* The launcher's own: it is named on the first line, or where that would be too long for the
 * kernel, on the second, for a shell to run. Returns NULL if it is on neither. */
static char *find_python(const char *launcher)
{
    char start[1024] = "";
    FILE *script = fopen(launcher, "re");
    if (script) {
        start[fread(start, 1, sizeof start - 1, script)] = '\0';
        fclose(script);
    }
    char *rest = start;
    for (int i = 0; i < 2 && rest; i++) {
        char *line = strsep(&rest, "\n");
        for (const char *word; (word = strsep(&line, "#! \t\r\"'"));)
            if (strncmp(basename(word), "python", strlen("python")) == 0)
                return copy_string(word);
    }
    return NULL;
}

int python_script_add_interpreter(struct launch_entry *entry, const char *path, struct error *error)
{
    if (!entry->program.count || entry->meanings & 1U << MEANS_NO_PYTHON)
        return 0;
    const char *chosen = getenv("PYTHON_EXEC");
    char *python = chosen ? copy_string(chosen) : find_python(path);
    if (!python)
        return error_set(error, "cannot tell which Python %s runs; name it in PYTHON_EXEC", path);
    struct words program = {0};
    words_take(&program, python);
    words_add(&program, "-u");
    if (entry->meanings & 1U << MEANS_MODULE)
        words_add(&program, "-m");
    entry->interpreter_words = program.count;
    words_add_all(&program, entry->program.items);
    words_release(&entry->program);
    entry->program = program;
    return 0;
}
