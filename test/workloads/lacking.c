/* usage: lacking new-calls|memfd PROGRAM ARGUMENT...
 * Runs it on a kernel that seems to lack what came after Linux 4.18, or to refuse memfd_create as
 * vm.memfd_noexec=2 makes Linux 6.3 to 6.5 do. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "test/workloads/scenario.h"

enum {
    FIRST_NEW_CALL = 424,
    ANY_FILE_SYSTEM = 0x200, /* AT_HANDLE_FID */
};

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define FAIL_IF(test, value, error)                                                                \
    BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1),                                               \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (error))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

int main(int argc, char **argv)
{
    struct sock_filter memfd[] = {LOAD(nr), FAIL_IF(BPF_JEQ, SYS_memfd_create, EACCES), ALLOW};
    struct sock_filter new_calls[] = {
        LOAD(nr),
        FAIL_IF(BPF_JGE, FIRST_NEW_CALL, ENOSYS),
        FAIL_IF(BPF_JEQ, SYS_kcmp, ENOSYS), /* it was optional */
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_name_to_handle_at, 0, 3),
        LOAD(args[4]),
        FAIL_IF(BPF_JSET, ANY_FILE_SYSTEM, EINVAL),
        ALLOW,
    };
    CHECK(argc > 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    struct sock_fprog program = {sizeof new_calls / sizeof *new_calls, new_calls};
    if (strcmp(argv[1], "memfd") == 0)
        program = (struct sock_fprog){sizeof memfd / sizeof *memfd, memfd};
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
    CHECK(execvp(argv[2], argv + 2) == 0);
}
