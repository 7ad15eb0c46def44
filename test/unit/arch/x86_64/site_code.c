#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tracer/arch/site_code.h"

#define SYSCALL "\x0f\x05"
#define LOAD_GETPID "\xb8\x27\0\0\0"
#define CLEAR_EAX "\x31\xc0"
#define RETURN "\xc3"
#define LONG_NOP "\x0f\x1f\x84\0\0\0\0\0"
#define SHORT_NOP "\x0f\x1f\x44\0\0"
#define WINDOW(before, after) window_of(before, sizeof(before) - 1, after, sizeof(after) - 1)

enum {
    SITE = 0x400800,
    STUB = 0x500000,
    GETPID = 39,
    NOP = 0x90,
};

static struct code_window window_of(const char *before, size_t before_size, const char *after,
                                    size_t after_size)
{
    struct code_window window = {
        .address = SITE - CODE_BEFORE_SITE, .size = CODE_WINDOW_SIZE, .site = CODE_BEFORE_SITE};
    memset(window.original, NOP, window.size);
    memcpy(window.original + window.site - before_size, before, before_size);
    memcpy(window.original + window.site, SYSCALL, SYSCALL_INSTRUCTION_SIZE);
    memcpy(window.original + window.site + SYSCALL_INSTRUCTION_SIZE, after, after_size);
    memcpy(window.present, window.original, window.size);
    return window;
}

static bool can_rewrite(struct code_window window)
{
    return site_code_plan(&(struct site_code){0}, &window, GETPID, STUB);
}

static void the_load_of_the_number_becomes_the_jump(void **state)
{
    (void)state;
    struct code_window window = WINDOW(LOAD_GETPID, RETURN);
    struct site_code code;
    assert_true(site_code_plan(&code, &window, GETPID, STUB));
    assert_int_equal(code.jump.address, SITE - 5);
    assert_int_equal(code.jump.size, 5);
    assert_memory_equal(code.jump.after, "\xe9\x00\xf8\x0f\x00", 5);
    assert_memory_equal(code.stub, LOAD_GETPID, 5);
    assert_int_equal(code.relay.size, 0);
}

static void bytes_that_only_look_like_the_load_are_left(void **state)
{
    (void)state;
    assert_false(can_rewrite(WINDOW("\x41" LOAD_GETPID, RETURN)));           /* mov $39, %r8d */
    assert_false(can_rewrite(WINDOW("\x48\xbb\1\2\3" LOAD_GETPID, RETURN))); /* a wide constant */
    assert_false(can_rewrite(WINDOW("\xb8\x01\0\0\0", RETURN))); /* reached by a branch */
}

static void a_short_jump_leads_to_a_relay_in_padding(void **state)
{
    (void)state;
    struct code_window window = WINDOW(CLEAR_EAX, RETURN LONG_NOP);
    struct site_code code;
    assert_true(site_code_plan(&code, &window, 0, STUB));
    assert_int_equal(code.jump.address, SITE);
    assert_memory_equal(code.jump.after, "\xeb\x04", 2);
    assert_int_equal(code.relay.address, SITE + 6);
    assert_int_equal(code.relay.size, 5);
    assert_memory_equal(code.relay.after, "\xe9\xf5\xf7\x0f\x00", 5);
    assert_int_equal(code.fixed_number, -1);
}

static void bytes_that_only_look_like_padding_are_left(void **state)
{
    (void)state;
    assert_false(can_rewrite(WINDOW(CLEAR_EAX, "\x48\xbb" LONG_NOP RETURN)));
    assert_false(can_rewrite(WINDOW(CLEAR_EAX, RETURN "\xcc\xcc\xcc\xcc\xcc")));
    assert_true(can_rewrite(WINDOW(CLEAR_EAX, RETURN "\xcc\xcc\xcc\xcc\xcc\xcc")));
}

static void a_short_nop_serves_only_where_it_cannot_run(void **state)
{
    (void)state;
    assert_true(can_rewrite(WINDOW(CLEAR_EAX, RETURN SHORT_NOP)));
    assert_false(can_rewrite(WINDOW(CLEAR_EAX, "\x90" SHORT_NOP)));
    assert_false(can_rewrite(WINDOW(CLEAR_EAX, "\x90" RETURN SHORT_NOP))); /* it aligns nothing */
}

static void padding_must_be_in_reach_and_on_the_same_page(void **state)
{
    (void)state;
    for (size_t gap = 120; gap < 130; gap++) {
        struct code_window window = WINDOW(CLEAR_EAX, "");
        memcpy(window.original + window.site + SYSCALL_INSTRUCTION_SIZE + gap, LONG_NOP, 8);
        memcpy(window.present, window.original, window.size);
        assert_int_equal(can_rewrite(window), gap + 3 <= INT8_MAX);
    }
    struct code_window window = WINDOW(CLEAR_EAX, RETURN LONG_NOP);
    window.address = 0x401000 - window.site - 8;
    assert_false(can_rewrite(window));
}

static void code_that_someone_has_hooked_is_left(void **state)
{
    (void)state;
    struct code_window window = WINDOW(LOAD_GETPID, RETURN);
    window.present[window.site - 5] = 0xe9;
    assert_false(can_rewrite(window));
}

static void a_thread_in_the_stub_moves_to_the_same_point_of_the_site(void **state)
{
    (void)state;
    struct code_window window = WINDOW(LOAD_GETPID, RETURN);
    struct site_code code;
    assert_true(site_code_plan(&code, &window, GETPID, STUB));
    const struct {
        uint64_t from, to, rax;
    } moves[] = {{STUB, SITE, GETPID}, {STUB + 5, SITE, 7}, {STUB + 26, SITE + 2, 7}};
    for (size_t i = 0; i < sizeof moves / sizeof *moves; i++) {
        struct registers registers = {.cpu = {.rip = moves[i].from, .rax = 7}};
        assert_true(site_code_leave(&code, &registers));
        assert_int_equal(registers.cpu.rip, moves[i].to);
        assert_int_equal(registers.cpu.rax, moves[i].rax);
    }
    assert_false(site_code_leave(&code, &(struct registers){.cpu.rip = STUB - 1}));
    assert_false(site_code_leave(&code, &(struct registers){.cpu.rip = STUB + STUB_SIZE}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_load_of_the_number_becomes_the_jump),
        cmocka_unit_test(bytes_that_only_look_like_the_load_are_left),
        cmocka_unit_test(a_short_jump_leads_to_a_relay_in_padding),
        cmocka_unit_test(bytes_that_only_look_like_padding_are_left),
        cmocka_unit_test(a_short_nop_serves_only_where_it_cannot_run),
        cmocka_unit_test(padding_must_be_in_reach_and_on_the_same_page),
        cmocka_unit_test(code_that_someone_has_hooked_is_left),
        cmocka_unit_test(a_thread_in_the_stub_moves_to_the_same_point_of_the_site),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
