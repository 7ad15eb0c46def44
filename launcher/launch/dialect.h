/* What each launcher's options look like: enough to tell them from the program that follows. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum option_arity {
    TAKES_NOTHING = 0, /* or an optional value, which can only be attached */
    TAKES_ONE = 1,
    TAKES_TWO = 2,
    TAKES_ASSIGNMENT, /* NAME=VALUE, or NAME VALUE */
};

enum option_meaning {
    MEANS_NOTHING,
    MEANS_DIRECTORY,    /* the program's working directory */
    MEANS_SEARCH_PATH,  /* searched before PATH */
    MEANS_ENVIRONMENT,  /* sets a variable, perhaps PATH */
    MEANS_ELSEWHERE,    /* the program runs where we cannot look for it */
    MEANS_PROGRAM_FILE, /* programs are listed in a file: the value, or else the program's word */
    MEANS_JOB_ONLY,     /* the clock probe must not repeat it */
    MEANS_SHIP_PROGRAM, /* copies the first word to each host, which would be the tracer */
    MEANS_RANK_COUNT,   /* of its entry, for a launcher that may not tell the ranks */
    MEANS_HOST_FILE,    /* so no hosts follow the options */
    MEANS_CONTAINER,    /* the program runs in an image, and so must the tracer */
    MEANS_MODULE,       /* the program is a module for Python */
    MEANS_NO_PYTHON,    /* the program is run as it is */
    MEANS_NO_EXEC,      /* the launcher runs the program in its own process */
};

struct option_group {
    const char *names; /* without dashes, separated by spaces */
    enum option_arity arity;
    enum option_meaning meaning;
};

enum dialect_trait {
    DIALECT_ONE_DASH_NAMES = 1 << 0, /* -name is --name */
    DIALECT_ANY_CASE = 1 << 1,
    DIALECT_ABBREVIATES = 1 << 2,
    DIALECT_CLUSTERS = 1 << 3,          /* -abc is -a -b -c */
    DIALECT_ATTACHES = 1 << 4,          /* -n4 is -n 4 */
    DIALECT_FINDS_IN_CWD = 1 << 5,      /* a bare name may be in the working directory */
    DIALECT_FILE_OF_RANKS = 1 << 6,     /* a file's lines are RANKS PROGRAM ARGS, with quoting */
    DIALECT_FILE_HAS_COLONS = 1 << 7,   /* a file's lines may hold several programs */
    DIALECT_FILE_HAS_SLASHES = 1 << 8,  /* two slashes start a comment in a file */
    DIALECT_FILE_IS_SPLICED = 1 << 9,   /* a file is only more words for the command line */
    DIALECT_SEARCHES_OWN_BIN = 1 << 10, /* if named by an absolute path, adds its folder to PATH */
    DIALECT_ONE_PROGRAM = 1 << 11,      /* ":" is an argument like any other */
    DIALECT_LISTS_HOSTS = 1 << 12, /* a host for each rank follows the options, then NAME=VALUE */
    DIALECT_RUNS_PYTHON = 1 << 13, /* the program is a script, and needs no MPI */
};

struct dialect {
    const char *name;
    unsigned traits;
    const struct option_group *tables[3]; /* each ends with a group that has no names */
    const char *optional_letters;         /* short options whose value, if any, is attached */
    const char *added_option;             /* needed under tracing, or NULL */
    const char *subcommand;     /* the word that must follow the launcher's name, or NULL */
    const char *agent_variable; /* as in common/launch/settings.h, or NULL */
    size_t file_line_limit;     /* the launcher would cut a longer line in two */
};

extern const struct dialect open_mpi4_dialect, open_mpi5_dialect, hydra_dialect, srun_dialect,
    aprun_dialect, pals_dialect, prun_dialect, flux_dialect, torchrun_dialect, ibrun_dialect,
    mpirun_rsh_dialect;
/* MPICH-1's mpirun takes no prefix. It runs our hook, which then serves as the launcher. */
extern const struct dialect mpich1_dialect, mpich1_hook_dialect;
/* For an mpiexec that we do not know: the options that the MPI standard reserves. */
extern const struct dialect standard_dialect;

/* The group of the option with this name, or NULL. An abbreviation counts if `abbreviated` and all
 * the options that it could stand for are alike. */
const struct option_group *dialect_find_option(const struct dialect *dialect, const char *name,
                                               size_t length, bool abbreviated);
