#include "launcher/launch/dialect.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "common/base/memory.h"
#include "common/launch/settings.h"

/* Versions 4 and 5 together, but for the options on which they disagree. */
static const struct option_group open_mpi_options[] = {
    {"wd wdir", TAKES_ONE, MEANS_DIRECTORY},
    {"path", TAKES_ONE, MEANS_SEARCH_PATH},
    {"x", TAKES_ONE, MEANS_ENVIRONMENT},
    {"set-cwd-to-session-dir", TAKES_NOTHING, MEANS_ELSEWHERE},
    {"preload-files prefix", TAKES_ONE, MEANS_ELSEWHERE},
    {"app", TAKES_ONE, MEANS_PROGRAM_FILE},
    {"s preload-binary", TAKES_NOTHING, MEANS_SHIP_PROGRAM},
    {"output output-directory output-filename report-pid report-uri stdin xml-file xterm",
     TAKES_ONE, MEANS_JOB_ONLY},
    {"mca gmca gpmixmca omca gomca prtemca pmixmca prepend-env append-env", TAKES_TWO,
     MEANS_NOTHING},
    {"c n np", TAKES_ONE, MEANS_RANK_COUNT},
    {"H N activate add-host add-hostfile alloc-id alloc-refid am amca app-pmix-prefix arch bind-to "
     "bindto cartofile cf cpu-list cpu-set cpus-per-proc cpus-per-rank debugger default-hostfile "
     "display dvm-uri exec-agent file forward-signals gpu-support hnp host hostfile "
     "initial-errhandler keepalive launch-agent machinefile map-by mapby max-restarts max-vm-size "
     "memory-alloc-kinds npernode npersocket ompi-server personality pmix-prefix ppr pset rank-by "
     "rankby rankfile report-events rf rtos runtime-options session-id set-env spawn-timeout "
     "stream-buffering timeout tmpdir tune unset-env with-ft",
     TAKES_ONE, MEANS_NOTHING},
    {"V allow-run-as-root bind-to-core bind-to-socket bycore bynode byslot continuous d debug "
     "debug-daemons debug-daemons-file debug-devel disable-recovery display-allocation "
     "display-comm display-comm-finalize display-devel-allocation display-devel-map "
     "display-diffable-map display-map do-not-launch do-not-resolve enable-instant-on-support "
     "enable-recovery fwd-environment fwd-mpirun-port get-stack-traces h help hetero-nodes "
     "index-argv-by-rank leave-session-attached merge-stderr-to-stdout nolocal nooversubscribe "
     "noprefix novm output-proctable oversubscribe pernode q quiet report-bindings "
     "report-child-jobs-separately report-state-on-timeout show-progress stop-in-app stop-in-init "
     "stop-on-exec tag-output timestamp-output tv use-hwthread-cpus use-regexp v verbose version "
     "xml",
     TAKES_NOTHING, MEANS_NOTHING},
    {0},
};

static const struct option_group open_mpi4_options[] = {
    {"display-topo dvm", TAKES_NOTHING, MEANS_NOTHING},
    {0},
};

static const struct option_group open_mpi5_options[] = {
    {"display-topo dvm", TAKES_ONE, MEANS_NOTHING},
    {"no-aggregate-help no-app-prefix p parsable parseable set-sid soft system-server "
     "uniform-nodes",
     TAKES_NOTHING, MEANS_NOTHING},
    {0},
};

static const struct option_group prun_options[] = {
    {"namespace num-connect-retries pid wait-to-connect", TAKES_ONE, MEANS_NOTHING},
    {"display-topo do-not-connect system-server-first system-server-only", TAKES_NOTHING,
     MEANS_NOTHING},
    {0},
};

#define OPEN_MPI_TRAITS                                                                            \
    (DIALECT_ONE_DASH_NAMES | DIALECT_FINDS_IN_CWD | DIALECT_FILE_HAS_SLASHES |                    \
     DIALECT_SEARCHES_OWN_BIN)

const struct dialect open_mpi4_dialect = {
    .name = "Open MPI",
    .traits = OPEN_MPI_TRAITS | DIALECT_CLUSTERS,
    .tables = {open_mpi_options, open_mpi4_options},
    .agent_variable = OPEN_MPI4_AGENT_VARIABLE,
    .file_line_limit = 8182,
};

/* It reads only 1 KiB of a file's line, too little for a filter: so we do the splicing. */
const struct dialect open_mpi5_dialect = {
    .name = "Open MPI",
    .traits =
        OPEN_MPI_TRAITS | DIALECT_ABBREVIATES | DIALECT_FILE_HAS_COLONS | DIALECT_FILE_IS_SPLICED,
    .tables = {open_mpi_options, open_mpi5_options},
    .agent_variable = OPEN_MPI5_AGENT_VARIABLE,
};

/* Its daemons are running already, so they take no agent. */
const struct dialect prun_dialect = {
    .name = "prun",
    .traits =
        OPEN_MPI_TRAITS | DIALECT_ABBREVIATES | DIALECT_FILE_HAS_COLONS | DIALECT_FILE_IS_SPLICED,
    .tables = {prun_options, open_mpi_options, open_mpi5_options},
};

/* MPICH's options, and those that Intel MPI adds. */
static const struct option_group hydra_options[] = {
    {"wdir gwdir", TAKES_ONE, MEANS_DIRECTORY},
    {"path gpath", TAKES_ONE, MEANS_ELSEWHERE},
    {"env genv", TAKES_ASSIGNMENT, MEANS_ENVIRONMENT},
    {"configfile", TAKES_ONE, MEANS_PROGRAM_FILE},
    {"errfile errfile-pattern gdb-args gtool gtoolfile outfile outfile-pattern s", TAKES_ONE,
     MEANS_JOB_ONLY},
    {"aps check_mpi gdb mps prot trace trace-collectives trace-pt2pt", TAKES_NOTHING,
     MEANS_JOB_ONLY},
    {"cpu-bind tune", TAKES_ONE, MEANS_NOTHING},
    {"ilp64 prepend-timestamp", TAKES_NOTHING, MEANS_NOTHING},
    {"bind-to binding bootstrap bootstrap-exec bootstrap-exec-args branch-count demux envexcl "
     "envlist f g genvexcl genvlist gpu-subdevs-per-proc gpus-per-proc grr host hostfile hostlist "
     "hosts hosts-group iface launcher launcher-exec localhost machine machinefile machinelist "
     "machines map-by membind memory-alloc-kinds n nameserver np order-nodes output-from perhost "
     "ppn prepend-pattern rankmap rmk topolib usize",
     TAKES_ONE, MEANS_NOTHING},
    {"debug disable-auto-cleanup disable-hostname-propagation disable-x enable-auto-cleanup "
     "enable-hostname-propagation enable-x envall envnone genvall genvnone h help hybrid-hosts "
     "info l nolocal ordered-output pmi-port prepend-rank print-all-exitcodes print-rank-map "
     "profile report-bindings rr silent-abort skip-launch-node v verbose version",
     TAKES_NOTHING, MEANS_NOTHING},
    {0},
};

const struct dialect hydra_dialect = {
    .name = "Hydra",
    .traits = DIALECT_ONE_DASH_NAMES | DIALECT_ANY_CASE | DIALECT_FILE_HAS_COLONS,
    .tables = {hydra_options},
    .file_line_limit = 16382,
};

static const struct option_group srun_options[] = {
    {"D chdir", TAKES_ONE, MEANS_DIRECTORY},
    {"export", TAKES_ONE, MEANS_ELSEWHERE},
    {"container container-id container-image container-name", TAKES_ONE, MEANS_CONTAINER},
    /* Those of Pyxis, the plug-in for Enroot. */
    {"container-env container-mounts container-workdir", TAKES_ONE, MEANS_NOTHING},
    {"container-save", TAKES_ONE, MEANS_JOB_ONLY},
    {"container-entrypoint container-mount-home container-readonly container-remap-root "
     "container-writable no-container-entrypoint no-container-mount-home no-container-remap-root",
     TAKES_NOTHING, MEANS_NOTHING},
    {"autocomplete cluster context extra ignore-signals mem-update ntasks-per-tres pack-group "
     "resources runtime segment treewidth tres-bind tres-per-task",
     TAKES_ONE, MEANS_NOTHING},
    {"async consolidate-segments debugger-test external-launcher interactive oom-kill-step "
     "parsable "
     "spread-segments stepmgr wait-for-children whole",
     TAKES_NOTHING, MEANS_NOTHING},
    {"multi-prog", TAKES_NOTHING, MEANS_PROGRAM_FILE},
    {"bcast", TAKES_NOTHING, MEANS_SHIP_PROGRAM},
    {"e epilog error i input mail-type o output prolog", TAKES_ONE, MEANS_JOB_ONLY},
    {"pty", TAKES_NOTHING, MEANS_JOB_ONLY},
    {"A B C F G J L M N S T W accel-bind account acctg-freq b bb bbf bcast-exclude begin c "
     "cluster-constraint clusters comment constraint core-spec cores-per-socket cpu-bind cpu-freq "
     "cpu_bind cpus-per-gpu cpus-per-task d deadline delay-boot dependency distribution exclude "
     "extra-node-info gid gpu-bind gpu-freq gpus gpus-per-node gpus-per-socket gpus-per-task gres "
     "gres-flags het-group hint job-name jobid licenses m mail-user mcs-label mem mem-bind "
     "mem-per-cpu mem-per-gpu mem_bind mincpus mpi msg-timeout n network nodefile nodelist nodes "
     "ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket open-mode p "
     "partition power prefer priority profile q qos r relative reservation signal slurmd-debug "
     "sockets-per-node switches t task-epilog task-prolog tasks-per-node thread-spec threads "
     "threads-per-core time time-min tmp uid w wait wckey x",
     TAKES_ONE, MEANS_NOTHING},
    {"E H I K O Q V X Z compress contiguous disable-status exact exclusive h help hold immediate k "
     "kill-on-bad-exit l label nice no-allocate no-kill overcommit overlap oversubscribe "
     "preserve-env propagate quiet quit-on-interrupt reboot resv-ports s send-libs spread-job "
     "test-only u unbuffered usage use-min-nodes v verbose version x11",
     TAKES_NOTHING, MEANS_NOTHING},
    {0},
};

const struct dialect srun_dialect = {
    .name = "srun",
    .traits = DIALECT_ABBREVIATES | DIALECT_CLUSTERS | DIALECT_ATTACHES | DIALECT_FINDS_IN_CWD |
              DIALECT_FILE_OF_RANKS,
    .tables = {srun_options},
    .optional_letters = "IKk",
    .file_line_limit = 16382,
};

static const struct option_group aprun_options[] = {
    {"e environment-override", TAKES_ONE, MEANS_ENVIRONMENT},
    {"wdir", TAKES_ONE, MEANS_DIRECTORY},
    {"procinfo-file", TAKES_ONE, MEANS_JOB_ONLY},
    {"n pes", TAKES_ONE, MEANS_RANK_COUNT},
    {"D E F L N R S Z a access-mode architecture cc cp cpu-binding cpu-binding-file cpus-per-cu "
     "cpus-per-pe d debug exclude-node-list exclude-node-list-file j l m memory-per-pe mpmd-env "
     "node-list node-list-file p p-governor p-state pes-per-node pes-per-numa-node pmi "
     "protection-domain r relaunch sl sn specialized-cpus t zone-sort-secs",
     TAKES_ONE, MEANS_NOTHING},
    {"B C T abort-on-failure b batch-args bypass-app-transfer help no-abort-on-failure no-sstartup "
     "q quiet reconnect silent ss sstartup strict-memory-containment sync-output version z "
     "zone-sort",
     TAKES_NOTHING, MEANS_NOTHING},
    {0},
};

const struct dialect aprun_dialect = {
    .name = "aprun",
    .traits = DIALECT_ONE_DASH_NAMES | DIALECT_CLUSTERS | DIALECT_ATTACHES | DIALECT_FINDS_IN_CWD,
    .tables = {aprun_options},
    /* Or aprun runs a copy of the tracer, away from the `lanltrace` that it must start. */
    .added_option = "-b",
};

static const struct option_group pals_options[] = {
    {"wdir", TAKES_ONE, MEANS_DIRECTORY},
    {"path", TAKES_ONE, MEANS_SEARCH_PATH},
    {"env genv", TAKES_ASSIGNMENT, MEANS_ENVIRONMENT},
    {"transfer", TAKES_NOTHING, MEANS_SHIP_PROGRAM},
    {"procinfo-file", TAKES_ONE, MEANS_JOB_ONLY},
    {"n np", TAKES_ONE, MEANS_RANK_COUNT},
    {"arch cpu-bind d depth envlist exclude-tasks f file gpu-bind host hostfile hostlist hosts "
     "include-tasks mem-bind pmi ppn rlimits soft umask",
     TAKES_ONE, MEANS_NOTHING},
    {"abort-on-failure envall envnone exclusive genvall help l label line-buffer "
     "no-abort-on-failure no-label no-line-buffer no-sstartup no-transfer no-vni shared sstartup "
     "verbose version",
     TAKES_NOTHING, MEANS_NOTHING},
    {0},
};

const struct dialect pals_dialect = {
    .name = "PALS",
    .traits = DIALECT_ONE_DASH_NAMES | DIALECT_CLUSTERS | DIALECT_ATTACHES,
    .tables = {pals_options},
    .added_option = "--no-transfer", /* as for aprun */
};

static const struct option_group flux_options[] = {
    {"cwd", TAKES_ONE, MEANS_DIRECTORY},
    {"env", TAKES_ONE, MEANS_ENVIRONMENT},
    {"env-file env-remove", TAKES_ONE, MEANS_ELSEWHERE},
    {"add-file error input output signal", TAKES_ONE, MEANS_JOB_ONLY},
    {"B N S bank begin-time c cores cores-per-task dependency flags g gpus-per-node gpus-per-task "
     "job-name n nodes ntasks o q queue requires rlimit setattr setopt t taskmap tasks-per-core "
     "tasks-per-node time-limit urgency wait-event",
     TAKES_ONE, MEANS_NOTHING},
    {"debug debug-emulate dry-run exclusive h help l label-io list-plugins quiet u unbuffered v "
     "verbose x",
     TAKES_NOTHING, MEANS_NOTHING},
    {0},
};

const struct dialect flux_dialect = {
    .name = "flux run",
    .traits = DIALECT_ABBREVIATES | DIALECT_CLUSTERS | DIALECT_ATTACHES | DIALECT_ONE_PROGRAM,
    .tables = {flux_options},
    .subcommand = "run",
};

static const struct option_group torchrun_options[] = {
    {"m module", TAKES_NOTHING, MEANS_MODULE},
    {"no-python", TAKES_NOTHING, MEANS_NO_PYTHON},
    {"run-path", TAKES_NOTHING, MEANS_NO_EXEC},
    {"duplicate-stderr-filters duplicate-stdout-filters event-log-handler local-addr "
     "local-ranks-filter log-dir log-line-prefix-template logs-specs master-addr master-port "
     "max-restarts monitor-interval nnodes node-rank nproc-per-node numa-binding print-completion "
     "r "
     "rdzv-backend rdzv-conf rdzv-endpoint rdzv-id redirects role shutdown-timeout "
     "signals-to-handle start-method t tee",
     TAKES_ONE, MEANS_NOTHING},
    {"h help standalone virtual-local-rank", TAKES_NOTHING, MEANS_NOTHING},
    {0},
};

const struct dialect torchrun_dialect = {
    .name = "torchrun",
    .traits = DIALECT_ABBREVIATES | DIALECT_CLUSTERS | DIALECT_ATTACHES | DIALECT_ONE_PROGRAM |
              DIALECT_RUNS_PYTHON,
    .tables = {torchrun_options},
    .added_option = "--no-python", /* the tracer runs Python itself */
};

static const struct option_group ibrun_options[] = {
    {"n np", TAKES_ONE, MEANS_RANK_COUNT},
    {"o", TAKES_ONE, MEANS_NOTHING},
    {"h help", TAKES_NOTHING, MEANS_NOTHING},
    {0},
};

const struct dialect ibrun_dialect = {
    .name = "ibrun",
    .traits = DIALECT_ONE_DASH_NAMES | DIALECT_ONE_PROGRAM | DIALECT_FINDS_IN_CWD,
    .tables = {ibrun_options},
};

/* MVAPICH's. */
static const struct option_group mpirun_rsh_options[] = {
    {"n np", TAKES_ONE, MEANS_RANK_COUNT},
    {"hostfile machinefile", TAKES_ONE, MEANS_HOST_FILE},
    {"launcher paramfile ppn sg sparehosts", TAKES_ONE, MEANS_NOTHING},
    {"debug gdb tv xterm", TAKES_NOTHING, MEANS_JOB_ONLY},
    {"export export-all h help legacy rsh show ssh v", TAKES_NOTHING, MEANS_NOTHING},
    {0},
};

const struct dialect mpirun_rsh_dialect = {
    .name = "mpirun_rsh",
    .traits =
        DIALECT_ONE_DASH_NAMES | DIALECT_ONE_PROGRAM | DIALECT_LISTS_HOSTS | DIALECT_FINDS_IN_CWD,
    .tables = {mpirun_rsh_options},
};

const struct dialect mpich1_dialect = {.name = "MPICH-1"};

static const struct option_group hook_options[] = {
    {"p4pg p4wd", TAKES_ONE, MEANS_NOTHING},
    {0},
};

const struct dialect mpich1_hook_dialect = {
    .name = "the hook for MPICH-1",
    .traits = DIALECT_ONE_DASH_NAMES,
    .tables = {hook_options},
};

static const struct option_group standard_options[] = {
    {"wdir", TAKES_ONE, MEANS_DIRECTORY},
    {"path", TAKES_ONE, MEANS_ELSEWHERE},
    {"n np", TAKES_ONE, MEANS_RANK_COUNT},
    {"arch host hostfile hosts machinefile ppn soft", TAKES_ONE, MEANS_NOTHING},
    {0},
};

const struct dialect standard_dialect = {
    .name = "this launcher",
    .traits = DIALECT_ONE_DASH_NAMES | DIALECT_FINDS_IN_CWD,
    .tables = {standard_options},
};

enum name_match {
    NAME_ABSENT,
    NAME_ABBREVIATED,
    NAME_WHOLE,
};

static bool starts_alike(const char *known, const char *given, size_t length, unsigned traits)
{
    for (size_t i = 0; i < length; i++) {
        bool is_dash = traits & DIALECT_RUNS_PYTHON && given[i] == '_'; /* it takes both */
        if (traits & DIALECT_ANY_CASE ? tolower(known[i]) != tolower((unsigned char)given[i])
                                      : known[i] != (is_dash ? '-' : given[i]))
            return false;
    }
    return true;
}

static enum name_match match_name(const char *names, const char *name, size_t length,
                                  unsigned traits)
{
    enum name_match match = NAME_ABSENT;
    for (size_t size; length && (size = strcspn(names, " "));
         names += size + (names[size] == ' ')) {
        if (length > size || !starts_alike(names, name, length, traits))
            continue;
        if (length == size)
            return NAME_WHOLE;
        match = NAME_ABBREVIATED;
    }
    return match;
}

const struct option_group *dialect_find_option(const struct dialect *dialect, const char *name,
                                               size_t length, bool abbreviated)
{
    /* "--o" is not "-o", and is too short to stand for anything else. */
    if (abbreviated && length < 2)
        return NULL;
    const struct option_group *candidate = NULL;
    size_t candidates = 0;
    for (size_t i = 0; i < COUNT_OF(dialect->tables) && dialect->tables[i]; i++) {
        for (const struct option_group *group = dialect->tables[i]; group->names; group++) {
            enum name_match match = match_name(group->names, name, length, dialect->traits);
            if (match == NAME_WHOLE)
                return group;
            if (match == NAME_ABBREVIATED) {
                candidates += !candidate || candidate->arity != group->arity ||
                              candidate->meaning != group->meaning;
                candidate = group;
            }
        }
    }
    return abbreviated && candidates == 1 ? candidate : NULL;
}
