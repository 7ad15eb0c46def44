#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <unistd.h>

#include "tracer/arch/site_code.h"
#include "tracer/arch/unwinding.h"
#include "tracer/shared/ring.h"

#define NOP UINT32_C(0xd503201f)
#define LOAD_EXIT UINT32_C(0xd2800ba8) /* mov x8, #93 */

enum {
    SITE = 0x400800,
    STUB = 0x3ff000,
};

static bool plan(struct site_code *code, int number, uint32_t site, uint32_t next)
{
    struct code_window window = {.address = SITE, .size = 8};
    memcpy(window.original, (uint32_t[]){SYSCALL_INSTRUCTION, next}, window.size);
    memcpy(window.present, (uint32_t[]){site, next}, window.size);
    return site_code_plan(code, &window, number, STUB);
}

static void a_site_becomes_one_branch_and_its_stub_comes_back(void **state)
{
    (void)state;
    struct site_code code;
    assert_true(plan(&code, SYSCALL_write, SYSCALL_INSTRUCTION, NOP));
    assert_int_equal(code.jump.address, SITE);
    assert_int_equal(code.jump.size, 4);
    assert_memory_equal(code.jump.after, &(uint32_t){0x17fffa00}, 4);
    assert_memory_equal(code.stub + 24, ((uint32_t[]){SYSCALL_INSTRUCTION, 0x140005fa}), 8);
}

static void a_hooked_site_and_one_on_the_way_to_exit_are_left(void **state)
{
    (void)state;
    struct site_code code;
    assert_false(plan(&code, SYSCALL_write, NOP, NOP));
    assert_false(plan(&code, SYSCALL_exit, SYSCALL_INSTRUCTION, NOP));
    assert_false(plan(&code, SYSCALL_munmap, SYSCALL_INSTRUCTION, LOAD_EXIT));
}

static void a_thread_in_the_stub_moves_to_the_same_point_of_the_site(void **state)
{
    (void)state;
    static const struct {
        uint64_t address;
        bool is_spilled;
    } moves[] = {{SITE, false},     {SITE, true}, {SITE, true},  {SITE + 4, true},
                 {SITE + 4, false}, {SITE, true}, {SITE, false}, {SITE + 4, false}};
    const uint64_t spilled[] = {17, 30};
    struct site_code code;
    assert_true(plan(&code, SYSCALL_write, SYSCALL_INSTRUCTION, NOP));
    for (size_t i = 0; i < sizeof moves / sizeof *moves; i++) {
        struct registers registers = {
            .cpu = {.pc = STUB + 4 * i, .sp = (uint64_t)spilled - STUB_SPILL, .pstate = 0xf0000c00},
            .tid = getpid()};
        assert_true(site_code_leave(&code, &registers));
        assert_int_equal(registers.cpu.pc, moves[i].address);
        assert_int_equal(registers.cpu.regs[17], moves[i].is_spilled ? 17 : 0);
        assert_int_equal(registers.cpu.regs[30], moves[i].is_spilled ? 30 : 0);
        assert_int_equal(registers.cpu.pstate, 0xf0000000);
    }
    assert_false(site_code_leave(&code, &(struct registers){.cpu.pc = STUB + STUB_SIZE}));
}

static void calls_and_plt_entries_are_decoded(void **state)
{
    (void)state;
    const uint32_t call = 0x97fffffe, computed = 0xd63f0060;
    const uint32_t entry[] = {0xd503245f, 0xb0000110, 0xf9400e11, 0x91006210};
    assert_int_equal(code_call_before((const uint8_t *)&call, SITE).target, SITE - 12);
    assert_int_equal(code_call_before((const uint8_t *)&computed, SITE).kind, BRANCH_COMPUTED);
    assert_int_equal(code_call_before((const uint8_t *)entry, SITE).kind, BRANCH_NONE);
    assert_int_equal(code_leading_jump((const uint8_t *)entry, sizeof entry, SITE).target,
                     0x421018);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_site_becomes_one_branch_and_its_stub_comes_back),
        cmocka_unit_test(a_hooked_site_and_one_on_the_way_to_exit_are_left),
        cmocka_unit_test(a_thread_in_the_stub_moves_to_the_same_point_of_the_site),
        cmocka_unit_test(calls_and_plt_entries_are_decoded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
