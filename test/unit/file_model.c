#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <errno.h>
#include <fcntl.h>

#include "common/base/path_resolve.h"
#include "tracer/model/fd_table.h"

static int64_t transfer(struct open_file *file, int64_t bytes, int64_t before, int64_t after)
{
    open_file_begin_move(file);
    return open_file_end_transfer(file, bytes, file->appends,
                                  (struct asked_positions){before, after});
}

static struct open_file *file_at(int64_t position)
{
    struct open_file *file = open_file_create(text_of("/f"), O_RDWR);
    assert_int_equal(transfer(file, position, UNKNOWN, position), 0);
    return file;
}

static void the_first_transfer_shows_whether_a_file_has_positions(void **state)
{
    (void)state;
    const struct {
        int64_t after, first_offset, second_offset;
    } cases[] = {{10, 0, 10}, {0, UNKNOWN, UNKNOWN}, {-ESPIPE, UNKNOWN, UNKNOWN}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct open_file *file = open_file_create(text_of("/f"), O_RDWR);
        assert_int_equal(open_file_hint(file), HINT_ASK_ONCE);
        assert_int_equal(transfer(file, 10, UNKNOWN, cases[i].after), cases[i].first_offset);
        assert_int_equal(transfer(file, 10, UNKNOWN, UNKNOWN), cases[i].second_offset);
        open_file_release(file);
    }
}

static void racing_transfers_have_no_offset_but_their_sum_is_kept(void **state)
{
    (void)state;
    const struct asked_positions unasked = {UNKNOWN, UNKNOWN};
    struct open_file *file = file_at(100);
    assert_int_equal(open_file_begin_move(file), 100);
    assert_int_equal(open_file_begin_move(file), UNKNOWN);
    assert_int_equal(open_file_end_transfer(file, 1, false, unasked), UNKNOWN);
    assert_int_equal(open_file_end_transfer(file, 20, false, unasked), UNKNOWN);
    assert_int_equal(transfer(file, 1, UNKNOWN, UNKNOWN), 121);
    open_file_release(file);
}

static void a_lost_position_is_asked_for_and_never_guessed(void **state)
{
    (void)state;
    struct open_file *file = file_at(100);
    open_file_begin_move(file);
    open_file_abandon_move(file);
    assert_int_equal(transfer(file, 5, UNKNOWN, UNKNOWN), UNKNOWN);
    assert_int_equal(open_file_hint(file), HINT_ASK_ONCE);
    assert_int_equal(transfer(file, 5, UNKNOWN, 300), 295);
    assert_int_equal(open_file_hint(file), HINT_QUIET);
    open_file_release(file);
}

static void a_stranger_who_moves_the_position_is_noticed(void **state)
{
    (void)state;
    struct open_file *file = file_at(100);
    file->foreign = true;
    assert_int_equal(open_file_hint(file), HINT_ASK_AROUND);
    assert_int_equal(transfer(file, 5, 200, 205), 200);
    assert_int_equal(transfer(file, 5, 205, 217), UNKNOWN);
    open_file_release(file);
}

static enum inheritance tell(const void *seen, int fd)
{
    assert_int_equal(fd, 4000);
    return *(const enum inheritance *)seen;
}

static void a_fork_shares_only_what_was_open_as_it_began(void **state)
{
    (void)state;
    struct fd_table *parent = fd_table_create();
    struct open_file *early = file_at(1);
    struct open_file *late = file_at(1);
    fd_table_install(parent, 3, early);
    uint64_t version = fd_table_version(parent);
    fd_table_install(parent, 4000, late);
    struct fd_table *child = fd_table_fork(parent, version, NULL);
    assert_ptr_equal(fd_table_get(child, 3), early);
    assert_null(fd_table_get(child, 4000));
    assert_false(late->foreign || fd_table_confirm_suspect(child, 3));
    assert_true(fd_table_confirm_suspect(child, 4000));
    assert_true(late->foreign && !early->foreign);
    late->foreign = false;
    for (enum inheritance seen = INHERITED_NOTHING; seen <= INHERITED_SAME; seen++) {
        struct fd_table *told = fd_table_fork(parent, version, &(struct fork_witness){tell, &seen});
        assert_ptr_equal(fd_table_get(told, 4000), seen == INHERITED_SAME ? late : NULL);
        assert_false(late->foreign);
        fd_table_release(told);
    }
    fd_table_release(parent);
    assert_int_equal(early->references, 2);
    fd_table_release(child);
    assert_int_equal(early->references, 1);
    open_file_release(early);
    open_file_release(late);
}

static void names_are_joined_and_folded(void **state)
{
    (void)state;
    const char *cases[][3] = {
        {"/a/b", "c", "/a/b/c"},         {"/a/b", "../c//d/./", "/a/c/d"},
        {"/a", "../../..", "/"},         {"/", "c", "/c"},
        {"/a", "/x/../y", "/y"},         {"/a", "", "/a"},
        {"/a", "..b/...", "/a/..b/..."}, {"pipe:[7]", "/x", "/x"},
    };
    char joined[32];
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct text path = path_resolve(joined, text_of(cases[i][0]), text_of(cases[i][1]));
        joined[path.size] = '\0';
        assert_string_equal(path.data, cases[i][2]);
    }
    assert_null(path_resolve(joined, text_of("pipe:[7]"), text_of("x")).data);
    assert_null(path_resolve(joined, (struct text){0}, text_of("x")).data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_transfer_shows_whether_a_file_has_positions),
        cmocka_unit_test(racing_transfers_have_no_offset_but_their_sum_is_kept),
        cmocka_unit_test(a_lost_position_is_asked_for_and_never_guessed),
        cmocka_unit_test(a_stranger_who_moves_the_position_is_noticed),
        cmocka_unit_test(a_fork_shares_only_what_was_open_as_it_began),
        cmocka_unit_test(names_are_joined_and_folded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
