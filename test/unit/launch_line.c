/* Launchers' command lines and program files, and the commands made from them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "common/base/memory.h"
#include "common/base/shell_quote.h"
#include "launcher/launch/launch_command.h"
#include "launcher/launch/program_file.h"

#define V4 (&open_mpi4_dialect)
#define V5 (&open_mpi5_dialect)
#define HYDRA (&hydra_dialect)
#define SRUN (&srun_dialect)

static char *const tracer[] = {"T", NULL};
static char *const probe[] = {"P", NULL};

struct example {
    const struct dialect *dialect;
    const char *line;
    const char *expected;
    const char *file; /* the text of the file that the line names */
};

static int parse(struct launch_plan *plan, const struct example *example, struct error *error)
{
    *plan = (struct launch_plan){.launcher = "L", .dialect = example->dialect};
    struct words words = {0};
    char *line = copy_string(example->line);
    for (char *rest = line; rest;)
        words_add(&words, strsep(&rest, " "));
    int result = launch_list_parse(&plan->list, plan->dialect, words.items, words.count, error);
    if (result == 0 && example->file) {
        struct launch_entry *entry = &plan->list.entries[0];
        assert_string_equal(entry->file, "F");
        entry->listed = allocate(sizeof *entry->listed);
        result = program_file_parse(entry->listed, plan->dialect, example->file, error);
    }
    words_release(&words);
    free(line);
    return result;
}

/* The expected text is the command, and after a newline the rewritten file. */
static void assert_traced(const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct launch_plan plan;
        struct traced_launch launch;
        struct error error;
        if (parse(&plan, &examples[i], &error) < 0)
            fail_msg("%s: %s", examples[i].line, error.text);
        assert_int_equal(launch_command_trace(&plan, tracer, "R", &launch, &error), 0);
        char *command = shell_join(launch.command.items + 1);
        char *whole = launch.file_texts.count
                          ? format_string("%s\n%s", command, launch.file_texts.items[0])
                          : copy_string(command);
        assert_string_equal(whole, examples[i].expected);
        free(whole);
        free(command);
        traced_launch_release(&launch);
        launch_plan_release(&plan);
    }
}

static void tracer_goes_before_each_program(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {V4, "app", "T -- app", NULL},
        {V4, "-np 4 app -np 5 -- x", "-np 4 T -- app -np 5 -- x", NULL},
        {V4, "--mca a b -gmca c -1 -x A=b app", "--mca a b -gmca c -1 -x A=b T -- app", NULL},
        {V4, "-n 1 a x : -n 2 b : : c :", "-n 1 T -- a x : -n 2 T -- b : T -- c", NULL},
        {V4, "-qvx A -qnH 2 h app", "-qvx A -qnH 2 h T -- app", NULL},
        {V4, "-n 1 -- -app", "-n 1 -- T -- -app", NULL},
        {V5, "--prtemca a b --oversub --display map app",
         "--prtemca a b --oversub --display map T -- app", NULL},
        {HYDRA, "-genv A 1 -genv B=2 -env=C 3 -env=D=4 app",
         "-genv A 1 -genv B=2 -env=C 3 -env=D=4 T -- app", NULL},
        {HYDRA, "-s all -l -NP 2 --ppn=1 app", "-s all -l -NP 2 --ppn=1 T -- app", NULL},
        {SRUN, "-s -n4 -N 2 -lK1 -K app", "-s -n4 -N 2 -lK1 -K T -- app", NULL},
        {SRUN, "-lun 4 --mpi=pmix --exclusive app", "-lun 4 --mpi=pmix --exclusive T -- app", NULL},
        {SRUN, "--ntasks-per-n 2 --part debug --time 5 app",
         "--ntasks-per-n 2 --part debug --time 5 T -- app", NULL},
        {SRUN, "-n1 : -n2 app", "-n1 : -n2 T -- app", NULL},
        {SRUN, "--whole --tres-per-task cpu=2 --segment 4 app",
         "--whole --tres-per-task cpu=2 --segment 4 T -- app", NULL},
        {V5, "--mapby node --bindto core app", "--mapby node --bindto core T -- app", NULL},
        {HYDRA, "-ilp64 -gtoolfile f -n 2 app", "-ilp64 -gtoolfile f -n 2 T -- app", NULL},
        {&prun_dialect, "--pid 7 -n 2 a : b", "--pid 7 -n 2 T -- a : T -- b", NULL},
        {&flux_dialect, "-N2 -n 4 -o pmi=off -lx a : b", "run -N2 -n 4 -o pmi=off -lx T -- a : b",
         NULL},
        {&ibrun_dialect, "-n 4 -o 8 app -n 1", "-n 4 -o 8 T -- app -n 1", NULL},
        {&mpirun_rsh_dialect, "-ssh -np 2 h1 h2 A=1 app B=2", "-ssh -np 2 h1 h2 A=1 T -- app B=2",
         NULL},
        {&mpirun_rsh_dialect, "-np 2 -hostfile f app x y", "-np 2 -hostfile f T -- app x y", NULL},
        {&aprun_dialect, "-n4 -cc cpu -ss -e A=1 app", "-b -n4 -cc cpu -ss -e A=1 T -- app", NULL},
        {&standard_dialect, "-n 4 --new=1 --flag -ppn 2 app", "-n 4 --new=1 --flag -ppn 2 T -- app",
         NULL},
    };
    assert_traced(examples, COUNT_OF(examples));
}

static void placed_tracer_is_replaced(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {V4, "-n 1 /x/lanltrace-tracer -- a : b", "-n 1 T -- a : T -- b", NULL},
        {V4, "--new 1 2 lanltrace-tracer -- a", "--new 1 2 T -- a", NULL},
        {HYDRA, "nice -n 5 lanltrace-tracer -- a", "nice -n 5 T -- a", NULL},
        {HYDRA, "ls lanltrace-tracer", "T -- ls lanltrace-tracer", NULL},
    };
    assert_traced(examples, COUNT_OF(examples));
}

static void files_are_rewritten(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {V4, "-q --app F", "--app R/records/programs.0 -q\n-n 1 T -- a : b\n-n 2 T -- c\n",
         "\xEF\xBB\xBF# two\r\n\r\n -n\t1  a : b // c\r\n-n 2 c#d"},
        {V5, "-q --app F", "-q -n 1 T -- a : -n 2 T -- b", "-n 1 a\r\r# c\r-n 2 b\r"},
        {HYDRA, "-configfile=F -l",
         "-configfile R/records/programs.0 -l\n-n 1 T -- a //x\n-n 2 T -- b\nT -- c y\n",
         "-n 1 a //x : -n 2 \\\r\n b :\nc y # z\n"},
        {SRUN, "-n3 --multi-prog -l F x",
         "--multi-prog -n3 -l R/records/programs.0 x\n0 T -- a 'p  q' #%t\n* T -- b r\\  s\n",
         "# ranks\n0  a 'p  q' #%t\r\n* b r\\  s\n"},
    };
    assert_traced(examples, COUNT_OF(examples));
}

static void probe_keeps_placement_and_drops_the_jobs_files(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {V4, "-H a,b --output-filename o -n 2 app x : -n 1 b", "-H a,b -n 2 P : -n 1 P", NULL},
        {V4, "-q --app F", "-q -n 1 P : -n 2 P", "-n 1 a x\n-n 2 b\n"},
        {HYDRA, "-outfile-pattern o -configfile F", "-f h -n 1 P", "-f h\n-n 1 a\n"},
        {HYDRA, "-n 2 env A=1 lanltrace-tracer -- a", "-n 2 P", NULL},
        {SRUN, "--mpi=pmi2 -oout --err e -i in -n2 a", "--mpi=pmi2 -n2 P", NULL},
        {SRUN, "-n3 --multi-prog F x", "-n3 P", "0 a\n* b\n"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        struct launch_plan plan;
        struct error error;
        assert_int_equal(parse(&plan, &examples[i], &error), 0);
        struct words command = launch_command_probe(&plan, probe);
        char *line = shell_join(command.items + 1);
        assert_string_equal(line, examples[i].expected);
        free(line);
        words_release(&command);
        launch_plan_release(&plan);
    }
}

static void doubtful_lines_are_refused(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {V4, "--new 3 app", "because --new is not a known option of Open MPI", NULL},
        {V4, "--new -1 app", "because --new is not a known option", NULL},
        {HYDRA, "--oversubscribe app", "is not a known option of Hydra", NULL},
        {SRUN, "--ex app", "because --ex is not a known option", NULL},
        {V4, "--mca a", "option --mca lacks a value", NULL},
        {HYDRA, "-genv A", "option -genv lacks a value", NULL},
        {V4, "-qs app", "-qs would copy the tracer", NULL},
        {SRUN, "--bcast=/tmp/a app", "would copy the tracer", NULL},
        {SRUN, "--multi-prog", "--multi-prog needs a file", NULL},
        {V4, "lanltrace-tracer -o r -- app", "already has a lanltrace-tracer", NULL},
        {V4, "lanltrace-tracer --", "already has a lanltrace-tracer", NULL},
        {V4, "--app F", "line 3: --app inside a file", "a\n\n--app G\n"},
        {SRUN, "--multi-prog F", "line 1: there is no program after the ranks", "0-3\n"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        struct launch_plan plan;
        struct error error = {"accepted"};
        parse(&plan, &examples[i], &error);
        if (!strstr(error.text, examples[i].expected))
            fail_msg("%s: %s", examples[i].line, error.text);
        launch_plan_release(&plan);
    }
}

static void file_that_would_be_misread_is_refused(void **state)
{
    (void)state;
    struct launch_list list = {0};
    struct error error;
    assert_int_equal(program_file_parse(&list, V4, "-n 1 a", &error), 0);
    assert_null(program_file_rewrite(&list, V4, (char *[]){"/my tools/T", NULL}, &error));
    assert_non_null(strstr(error.text, "cannot name the tracer at \"/my tools/T\""));

    char *setting = format_string("%9000d", 0);
    assert_null(program_file_rewrite(&list, V4, (char *[]){"T", setting, NULL}, &error));
    assert_non_null(strstr(error.text, "longer than the 8182 bytes that Open MPI reads"));
    free(setting);
    launch_list_release(&list);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tracer_goes_before_each_program),
        cmocka_unit_test(placed_tracer_is_replaced),
        cmocka_unit_test(files_are_rewritten),
        cmocka_unit_test(probe_keeps_placement_and_drops_the_jobs_files),
        cmocka_unit_test(doubtful_lines_are_refused),
        cmocka_unit_test(file_that_would_be_misread_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
