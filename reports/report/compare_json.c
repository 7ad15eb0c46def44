/* Two runs side by side, for scripts. docs/reports.md lists the fields. */
#include "reports/report/reporter.h"

static const char *const side_keys[SIDES] = {"before", "after"};

static void add_side(struct json *json, const struct comparison *comparison, int side)
{
    const struct analysis *analysis = comparison->analyses[side];
    json_open(json, side_keys[side], '{');
    json_add_job(json, analysis);
    json_add_traffic(json, &analysis->classes[PATH_APP]);
    json_add_phases(json, analysis);
    json_add_findings(json, analysis, &comparison->findings[side]);
    json_close(json, '}');
}

static void add_lone_kinds(struct json *json, const char *key, const struct comparison *comparison,
                           int side)
{
    const struct findings *findings = &comparison->findings[side];
    json_open(json, key, '[');
    for (size_t i = 0; i < findings->count; i++)
        if (finding_is_only_on(comparison, side, &findings->items[i]))
            json_add_string(json, NULL, findings->items[i].kind);
    json_close(json, ']');
}

static void add_matched_files(struct json *json, const struct matched_files *match)
{
    json_open(json, NULL, '{');
    json_add_name(json, "name", match->name);
    for (int side = 0; side < SIDES; side++) {
        if (!match->files[side]) {
            json_add_null(json, side_keys[side]);
            continue;
        }
        json_open(json, side_keys[side], '{');
        json_add_count(json, "files", match->files[side]);
        json_add_traffic(json, &match->traffic[side]);
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void add_matched_line(struct json *json, const struct matched_line *match)
{
    json_open(json, NULL, '{');
    json_add_name(json, "site", match->name);
    for (int side = 0; side < SIDES; side++) {
        if (!match->sites[side].location) {
            json_add_null(json, side_keys[side]);
            continue;
        }
        json_open(json, side_keys[side], '{');
        json_add_site_amounts(json, &match->sites[side]);
        json_close(json, '}');
    }
    json_close(json, '}');
}

void comparison_as_json(struct reporter *reporter)
{
    const struct comparison *comparison = reporter->comparison;
    struct json json = {.text = &reporter->out.text};
    json_open(&json, NULL, '{');
    for (int side = 0; side < SIDES; side++)
        add_side(&json, comparison, side);
    add_lone_kinds(&json, "findings_gone", comparison, BEFORE);
    add_lone_kinds(&json, "findings_new", comparison, AFTER);
    json_open(&json, "files", '[');
    for (size_t i = 0; i < comparison->files.count && outflow_drain(&reporter->out); i++)
        add_matched_files(&json, comparison->files.entries[i]->value);
    json_close(&json, ']');
    json_open(&json, "io_sites", '[');
    for (size_t i = 0; i < comparison->lines.count; i++)
        add_matched_line(&json, comparison->lines.entries[i]->value);
    json_close(&json, ']');
    json_close(&json, '}');
}
