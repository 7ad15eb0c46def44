#include "common/launch/command_variables.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/buffer.h"
#include "common/base/version.h"

void command_variables_restore(char *const *command)
{
    const char *described = getenv("OMPI_COMMAND");
    if (!described || strcmp(basename(described), TRACER_NAME) != 0)
        return;
    /* Version 4 drops the program's directory, and sets no empty list of arguments. */
    bool version_5 = getenv("PRTE_LAUNCHED") != NULL;
    setenv("OMPI_COMMAND", version_5 ? command[0] : basename(command[0]), 1);
    if (!command[1] && !version_5) {
        unsetenv("OMPI_ARGV");
        return;
    }
    struct buffer arguments = {0};
    for (char *const *word = command + 1; *word; word++)
        put_format(&arguments, "%s%s", *word, word[1] ? " " : "");
    setenv("OMPI_ARGV", arguments.size ? arguments.data : "", 1);
    buffer_release(&arguments);
}
