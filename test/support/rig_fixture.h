/* cmocka, and a fresh rig as each test's state. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "test/support/transport_rig.h"

static int set_up_rig(void **state)
{
    *state = rig_create();
    return 0;
}

static int tear_down_rig(void **state)
{
    rig_destroy(*state);
    return 0;
}

#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, set_up_rig, tear_down_rig)
