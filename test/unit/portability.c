/* What makes a run the same on every CPU. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <seccomp.h>
#include <stdlib.h>

#include "common/format/snapshot.h"
#include "filters/arch/native.h"
#include "filters/syscall.h"

static void each_call_has_the_number_that_libseccomp_knows(void **state)
{
    (void)state;
    int known = 0;
    for (int native = 0; native < SYSCALL_OUT_OF_RANGE; native++) {
        char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, native);
        if (!name)
            continue;
        assert_string_equal(syscall_row(syscall_from_native(native))->name, name);
        assert_int_equal(syscall_to_native(syscall_from_native(native)), native);
        free(name);
        known++;
    }
    assert_true(known > 280);
    assert_int_equal(syscall_to_native(SYSCALL_open) < 0, seccomp_syscall_resolve_name("open") < 0);
    assert_int_equal(syscall_from_native(-1), -1);
}

static void open_flags_are_stored_alike(void **state)
{
    (void)state;
    const uint64_t pairs[][2] = {{O_DIRECT, STORED_O_DIRECT},
                                 {O_NOFOLLOW | O_CREAT, STORED_O_NOFOLLOW | 0100},
                                 {O_DIRECTORY, STORED_O_DIRECTORY},
                                 {O_TMPFILE | O_RDWR, STORED_O_TMPFILE | 2}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        assert_int_equal(open_flags_from_native(pairs[i][0]), pairs[i][1]);
        assert_int_equal(open_flags_to_native(pairs[i][1]), pairs[i][0]);
    }
}

static void a_snapshot_keeps_the_registers_of_any_cpu(void **state)
{
    (void)state;
    for (int count = 17; count <= DWARF_REGISTERS; count += DWARF_REGISTERS - 17) {
        struct unwind_state given = {.registers.known = (UINT64_C(1) << count) - 1, .cfa = 7};
        for (int i = 0; i < count; i++)
            given.registers.values[i] = UINT64_MAX - i;
        struct stack_frame frame = {.module = NO_MODULE, .state = &given};
        struct thread_stack thread = {.frame_count = 1, .frames = &frame};
        struct text bytes = snapshot_encode(
            &(struct snapshot){.host = "h", .program = "p", .thread_count = 1, .threads = &thread});
        struct snapshot *copy = snapshot_decode(bytes);
        assert_memory_equal(copy->threads[0].frames[0].state, &given, sizeof given);
        snapshot_destroy(copy);
        free((char *)bytes.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_call_has_the_number_that_libseccomp_knows),
        cmocka_unit_test(open_flags_are_stored_alike),
        cmocka_unit_test(a_snapshot_keeps_the_registers_of_any_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
