/* What the formats of report.h are made with. */
#pragma once

#include "reports/analysis/comparison.h"
#include "reports/analysis/timeline.h"
#include "reports/text/json.h"
#include "reports/text/outflow.h"
#include "reports/text/table.h"

struct reporter {
    const struct run *run;
    const struct analysis *analysis;
    const struct rank_marks *timeline; /* NULL unless the format has charts */
    struct findings findings;
    const struct comparison *comparison; /* instead of those four; or NULL */
    size_t rows;                         /* the most that a table of files or ranks may have */
    bool rows_were_asked_for;
    size_t detailed_files; /* how many get a section of their own */
    struct outflow out;
    const struct markup *markup; /* of a format for people */
};

enum tone {
    TONE_PLAIN,
    TONE_LEAD,
    TONE_NOTE,
    TONE_ALARM,
};

/* What the rows of a table stand for, so that a click can lead there. */
struct row_links {
    const struct file *const *files; /* or NULL */
    const struct interval *times;    /* or NULL */
};

/* Text and HTML say the same things, each in its own way. All strings are plain UTF-8 text. */
struct markup {
    void (*heading)(struct reporter *reporter, const char *title);
    void (*paragraph)(struct reporter *reporter, enum tone tone, const char *text);
    void (*table)(struct reporter *reporter, const struct table *table, struct row_links links);
    void (*finding)(struct reporter *reporter, const struct finding *finding, const char *cost,
                    const char *where);
    void (*start_file)(struct reporter *reporter, const char *name);
    /* These may be NULL. */
    void (*start)(struct reporter *reporter, const char *title);
    void (*end)(struct reporter *reporter);
    void (*charts)(struct reporter *reporter);
    void (*file_search)(struct reporter *reporter);
};

extern const struct markup text_markup, html_markup;

typedef void section(struct reporter *reporter);

void put_document(struct reporter *reporter, const char *title, section *body);
void put_paragraph(struct reporter *reporter, enum tone tone, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* These release the table. The second adds nothing if it is empty. */
void put_table(struct reporter *reporter, struct table *table);
void put_titled_table(struct reporter *reporter, const char *title, struct table *table,
                      struct row_links links);
/* Whether one more row may be added. */
bool table_has_room(const struct reporter *reporter, const struct table *table);
void table_add_rank(struct table *table, uint32_t rank);
/* In seconds since the run's start. */
void table_add_moment(struct table *table, int64_t time);
void table_add_share(struct table *table, double share);
/* Accepts NULL. */
void table_add_name(struct table *table, const char *name);
void table_add_file(struct table *table, const struct run *run, const struct file *file);
struct phrase share_phrase(double share);

/* The body of a report for people. A new section is a function, and a row in sections.c. */
section put_sections;
section put_totals, put_files, put_groups, put_ranks_table, put_processes, put_mounts,
    put_set_apart;
section put_phases, put_io_sites, put_slowest_calls, put_operations;
section put_queueing, put_mapped_files, put_storage;
section put_file_details, put_mpi_time, put_library_io;
section put_comparison;
void put_finding(struct reporter *reporter, const struct analysis *analysis,
                 const struct finding *finding);

/* "N-1 strided", "N-N, random". */
struct phrase pattern_phrase(const struct file *file);

/* page_data.c: the JSON that the page's scripts draw from. */
void put_page_data(struct reporter *reporter);

section report_as_json, comparison_as_json;
/* json_parts.c: members of an object, and then whole ones. */
void json_add_string(struct json *json, const char *key, const char *string);
void json_add_count_if(struct json *json, const char *key, bool known, uint64_t count);
void json_add_traffic(struct json *json, const struct traffic *traffic);
void json_add_job(struct json *json, const struct analysis *analysis);
void json_add_file_identity(struct json *json, const struct run *run, const struct file *file);
void json_add_findings(struct json *json, const struct analysis *analysis,
                       const struct findings *findings);
void json_add_phases(struct json *json, const struct analysis *analysis);
void json_add_site_amounts(struct json *json, const struct io_site *site);
