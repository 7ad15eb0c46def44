#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <unistd.h>

#include "common/base/parallel.h"

static void *square(void *context, size_t part, struct progress_sink progress)
{
    (void)context, (void)progress;
    if (part % 97 == 0) /* so that later parts overtake it */
        usleep(500);
    return (void *)(part * part);
}

static void check_order(void *next, void *product)
{
    size_t *part = next;
    *part += (size_t)product == *part * *part;
}

static void products_are_consumed_once_and_in_order(void **state)
{
    (void)state;
    for (size_t parts = 0; parts < 2000; parts = 3 * parts + 1) {
        size_t next = 0;
        parallel_run(&(struct parallel_work){parts, square, check_order, &next, {0}});
        assert_int_equal(next, parts);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(products_are_consumed_once_and_in_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
