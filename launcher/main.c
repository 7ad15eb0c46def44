#include <stdio.h>
#include <string.h>

#include "common/error.h"
#include "launcher/commands.h"

static const struct subcommand {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *arguments; /* for --help; NULL hides an internal subcommand */
    const char *purpose;
} subcommands[] = {
    {0},
};

int main(int argc, char **argv)
{
    for (const struct subcommand *command = subcommands; argc > 1 && command->name; command++)
        if (strcmp(argv[1], command->name) == 0)
            return command->run(argc - 1, argv + 1);
    print_message("unknown subcommand");
    return EXIT_USAGE;
}
