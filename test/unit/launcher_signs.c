#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "tracer/attach/launcher_signs.h"

#define COMMAND(...) ((char *[]){__VA_ARGS__, NULL})

static void check_agent(const char *name, char *const *command, size_t host, const char *address)
{
    char *found = daemon_address(command);
    assert_string_equal(found, address);
    assert_int_equal(agent_host_index(command, name), host);
    free(found);
}

static void agents_give_their_host_and_the_job(void **state)
{
    (void)state;
    check_agent("ssh",
                COMMAND("/usr/bin/ssh", "-x", "n1", "\"/usr/bin/hydra_pmi_proxy\"",
                        "--control-port", "head:41"),
                2, "head:41");
    check_agent(
        "ssh",
        COMMAND("ssh", "-p", "22", "n1",
                "PATH=/opt/bin ; export PATH ; /opt/bin/orted -mca orte_hnp_uri \"7.0;tcp://a:1\""),
        3, "7.0;tcp://a:1");
    check_agent("hop",
                COMMAND("/bin/sh", "./hop", "n1", "prted", "--prtemca", "prte_hnp_uri", "p@0"), 2,
                "p@0");
}

static void a_daemon_is_no_agent_under_any_name(void **state)
{
    (void)state;
    check_agent("mpirun",
                COMMAND("/usr/bin/hydra_pmi_proxy", "--control-port", "head:41", "--rmk", "user"),
                0, "head:41");
    check_agent("mpirun", COMMAND("orted", "-mca", "ess", "env", "-mca", "orte_hnp_uri", "7.0"), 0,
                "7.0");
    check_agent("valgrind", COMMAND("valgrind", "orted", "-mca", "orte_hnp_uri", "7.0"), 0, "7.0");
}

static void a_programs_own_options_name_no_job(void **state)
{
    (void)state;
    char **command = COMMAND("mpirun", "sorted", "--control-port", "80");
    assert_null(daemon_address(command));
    assert_int_equal(agent_host_index(command, "mpirun"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agents_give_their_host_and_the_job),
        cmocka_unit_test(a_daemon_is_no_agent_under_any_name),
        cmocka_unit_test(a_programs_own_options_name_no_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
