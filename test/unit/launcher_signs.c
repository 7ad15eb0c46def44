#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "tracer/attach/launcher_signs.h"

#define COMMAND(...) ((char *[]){__VA_ARGS__, NULL})

static void check_agent(char *const *command, size_t host, const char *address)
{
    char *found = daemon_address(command);
    assert_string_equal(found, address);
    assert_int_equal(agent_host_index(command), host);
    free(found);
}

static void agents_give_their_host_and_the_job(void **state)
{
    (void)state;
    check_agent(COMMAND("/usr/bin/ssh", "-x", "n1", "\"/usr/bin/hydra_pmi_proxy\"",
                        "--control-port", "head:41"),
                2, "head:41");
    check_agent(
        COMMAND("ssh", "-p", "22", "n1",
                "PATH=/opt/bin ; export PATH ; /opt/bin/orted -mca orte_hnp_uri \"7.0;tcp://a:1\""),
        3, "7.0;tcp://a:1");
    check_agent(COMMAND("/bin/sh", "./hop", "n1", "prted", "--prtemca", "prte_hnp_uri", "p@0"), 2,
                "p@0");
    check_agent(
        COMMAND("timeout", "60", "hop", "exec", "n1", " orted", "-mca", "orte_hnp_uri", "7.0"), 4,
        "7.0");
    check_agent(COMMAND("ssh", "n1", " /site/start.sh", "-mca", "ess", "env", "-mca",
                        "orte_hnp_uri", "7.0"),
                1, "7.0");
}

static void a_daemon_is_no_agent(void **state)
{
    (void)state;
    check_agent(COMMAND("/usr/bin/hydra_pmi_proxy", "--control-port", "head:41", "--rmk", "user"),
                0, "head:41");
    check_agent(COMMAND("orted", "-mca", "ess", "env", "-mca", "orte_hnp_uri", "7.0"), 0, "7.0");
    check_agent(COMMAND("valgrind", "orted", "-mca", "orte_hnp_uri", "7.0"), 0, "7.0");
    check_agent(COMMAND("sh", "start.sh", "-mca", "orte_hnp_uri", "7.0"), 0, "7.0");
}

static void a_programs_own_options_name_no_job(void **state)
{
    (void)state;
    char **command = COMMAND("mpirun", "--mca", "a", "b", "sorted", "--control-port", "80");
    assert_null(daemon_address(command));
    assert_int_equal(agent_host_index(command), 0);
}

/* What launcher_agent makes of a process with this last argument pair and this variable. */
static void check_launcher(char *option, char *value, char *variable, const char *expected)
{
    int input[2], output[2];
    assert_int_equal(pipe2(input, O_CLOEXEC) | pipe2(output, O_CLOEXEC), 0);
    pid_t launcher = fork();
    if (launcher == 0) {
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        execve("/bin/sh", COMMAND("sh", "-c", "echo; read -r line", option, value),
               COMMAND(variable));
        _exit(EXIT_FAILURE);
    }
    close(output[1]);
    assert_int_equal(read(output[0], &(char){0}, 1), 1);
    char *agent = launcher_agent(launcher);
    close(input[1]);
    waitpid(launcher, NULL, 0);
    close(input[0]);
    close(output[0]);
    assert_string_equal(agent, expected);
    free(agent);
}

static void only_a_real_setting_names_the_agent(void **state)
{
    (void)state;
    check_launcher("plm_rsh_agent", "hop -q:rsh", "OMPI_MCA_plm_rsh_agent=other", "hop -q");
    check_launcher("-n", "4", "PRTE_MCA_plm_ssh_agent=hop", "hop");
    check_launcher("-n", "4", "OMPI_MCA_plm_rsh_agent=", "ssh -x");
    check_launcher("plm_rsh_agent.log", "4", "FLAGS=--mca plm_rsh_agent rsh -n 4", "ssh -x");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agents_give_their_host_and_the_job),
        cmocka_unit_test(a_daemon_is_no_agent),
        cmocka_unit_test(a_programs_own_options_name_no_job),
        cmocka_unit_test(only_a_real_setting_names_the_agent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
