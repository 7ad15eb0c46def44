/* What the formats of report.h are made with. */
#pragma once

#include "reports/analysis/findings.h"
#include "reports/analysis/timeline.h"
#include "reports/text/outflow.h"
#include "reports/text/table.h"

struct reporter {
    const struct run *run;
    const struct analysis *analysis;
    const struct timeline *timeline; /* NULL unless the format has charts */
    struct findings findings;
    size_t rows; /* the most that a table of files or ranks may have */
    bool rows_were_asked_for;
    size_t detailed_files; /* how many get a section of their own */
    struct outflow out;
    const struct markup *markup; /* of a format for people */
};

enum tone {
    TONE_PLAIN,
    TONE_NOTE,
    TONE_ALARM,
};

/* Text and HTML say the same things, each in its own way. All strings are plain UTF-8 text. */
struct markup {
    void (*heading)(struct reporter *reporter, const char *title);
    void (*paragraph)(struct reporter *reporter, enum tone tone, const char *text);
    void (*table)(struct reporter *reporter, const struct table *table);
    void (*finding)(struct reporter *reporter, const struct finding *finding);
    void (*start_file)(struct reporter *reporter, const char *name);
    void (*end_file)(struct reporter *reporter,
                     const struct traffic *traffic); /* shows its sizes */
    void (*charts)(struct reporter *reporter);       /* may be NULL */
};

void put_paragraph(struct reporter *reporter, enum tone tone, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Releases the table. */
void put_table(struct reporter *reporter, struct table *table);

/* The body of a report for people. A new section is a function, and a row in sections.c. */
void put_sections(struct reporter *reporter);
void put_totals(struct reporter *reporter);
void put_files(struct reporter *reporter);
void put_file_details(struct reporter *reporter);
void put_ranks_table(struct reporter *reporter);
void put_mpi_time(struct reporter *reporter);
void put_library_io(struct reporter *reporter);
void put_mounts(struct reporter *reporter);
void put_set_apart(struct reporter *reporter);

/* "N-1 strided", "N-N, random". */
struct phrase pattern_phrase(const struct file *file);

void report_as_text(struct reporter *reporter);
void report_as_json(struct reporter *reporter);
void report_as_html(struct reporter *reporter);
