/* The allow-list of `lanltrace anonymize`, against the record layout. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/base/memory.h"
#include "common/format/record_layout.h"
#include "filters/syscall.h"
#include "reports/anonymize/scrub.h"
#include "test/support/synthetic_run.h"

static struct synthetic_run *built;
static struct run *run;
static struct aliases *aliases;
static struct scrubber *scrubber;

static int start(void **state)
{
    (void)state;
    aliases = aliases_create(&(struct error){0});
    synthetic_run_save(built = synthetic_run_create(NULL));
    run = run_open(built->directory, &(struct error){0});
    scrubber = scrubber_create(run, aliases);
    return 0;
}

static int end(void **state)
{
    (void)state;
    scrubber_destroy(scrubber);
    aliases_destroy(aliases);
    run_close(run);
    synthetic_run_remove(built);
    return 0;
}

static const char secret[] = "SECRETSECRETSECRETSECRETSECRETSECRET";

static bool tells(struct text text)
{
    return text.size && memmem(text.data, text.size, "SEC", 3);
}

/* A field without a rule is dropped, which is safe but may change a report. */
static void every_field_has_a_rule_and_no_text_survives(void **state)
{
    (void)state;
    for (int kind = RECORD_SENDER + 1; kind < RECORD_KINDS; kind++) {
        for (const struct other_field *field = other_fields[kind];
             field < other_fields[kind] + OTHER_FIELDS_MAX && field->at; field++) {
            if (!scrub_knows_field(kind, field->at))
                fail_msg("scrub.c has no rule for field %td of kind %d", field - other_fields[kind],
                         kind);
            if (!field->is_text)
                continue;
            struct record record = {.kind = kind};
            /* The kernel's own word comes first in the type of a file system. */
            bool is_type = kind == RECORD_MOUNT && field->at == offsetof(struct record, mount.type);
            TEXT_AT(&record, field->at) = text_of(is_type ? "fuse.SECRET" : secret);
            assert_false(tells(TEXT_AT(scrub(scrubber, &record), field->at)));
        }
    }
}

static bool points_at_numbers(enum argument_type type)
{
    return type == ARG_OFFSET_POINTER || type == ARG_OPEN_HOW || type == ARG_STAT ||
           type == ARG_STATX || type == ARG_LOCK || type == ARG_FCNTL_VALUE;
}

static void no_call_keeps_a_name_or_an_unused_register(void **state)
{
    (void)state;
    for (int number = 0; number < 2 * SYSCALL_LIMIT; number++) {
        struct record record = {.call = {.number = number, .path = text_of(secret)}};
        for (int i = 0; i < CALL_ARGUMENTS; i++) {
            record.call.texts[i] = text_of(secret);
            memcpy(&record.call.arguments[i], secret, sizeof(int64_t));
        }
        const struct call_record *call = &scrub(scrubber, &record)->call;
        assert_false(tells(call->path));
        for (int i = 0; i < CALL_ARGUMENTS; i++) {
            enum argument_type type = syscall_row(number)->arguments[i];
            assert_true(points_at_numbers(type) || !tells(call->texts[i]));
            if (number < SYSCALL_LIMIT && (type == ARG_NONE || type == ARG_HEX))
                assert_int_equal(call->arguments[i], 0);
            if (number < SYSCALL_LIMIT && type == ARG_BUFFER)
                assert_int_equal(call->arguments[i], 1);
        }
    }
}

static void aliases_keep_structure_and_stay_distinct(void **state)
{
    (void)state;
    const char *a = alias_of_word(aliases, text_of("a")), *b = alias_of_word(aliases, text_of("b"));
    char expected[64];
    snprintf(expected, sizeof expected, "/%s/.././%s//%s/", a, b, a);
    assert_string_not_equal(a, b);
    assert_string_equal(alias_of_path(aliases, text_of("/a/.././b//a/")).data, expected);

    const char *first = alias_of_word(aliases, text_of("out.0017"));
    snprintf(expected, sizeof expected, "%.8s1", first);
    assert_string_equal(first + 8, "0");
    assert_string_equal(alias_of_word(aliases, text_of("out.17")), expected);
}

static void the_deepest_paths_still_fit_a_record(void **state)
{
    (void)state;
    char path[4096];
    for (size_t i = 0; i < sizeof path; i++)
        path[i] = "/d"[i % 2];
    struct text one = alias_of_path(aliases, (struct text){path, sizeof path});
    struct text other = alias_of_path(aliases, (struct text){path, sizeof path - 2});
    assert_in_range(one.size, 1, RECORD_TEXT_MAX / 2);
    assert_false(text_equal(one, other));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_has_a_rule_and_no_text_survives),
        cmocka_unit_test(no_call_keeps_a_name_or_an_unused_register),
        cmocka_unit_test(aliases_keep_structure_and_stay_distinct),
        cmocka_unit_test(the_deepest_paths_still_fit_a_record),
    };
    return cmocka_run_group_tests(tests, start, end);
}
