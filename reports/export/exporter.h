/* What the formats of export.h are made with. */
#pragma once

#include "reports/export/export.h"
#include "reports/export/name_cache.h"
#include "reports/export/row.h"
#include "reports/text/outflow.h"

/* The records that row.h makes a call of. */
#define EXPORTED_KINDS (KIND(RECORD_CALL) | WITH_LIBRARY_CALLS)

/* With these too, export_events follows the program of each process, and does not pass them on. */
#define PROGRAM_KINDS (KIND(RECORD_PROCESS_START) | KIND(RECORD_PROGRAM) | KIND(RECORD_PROCESS_END))

struct exporter {
    const struct run *run;
    const struct selection *selection;
    struct progress_sink progress;
    struct outflow out;
    const char *directory;   /* instead of out.file, for a format of several files */
    struct name_cache names; /* written as the format's row in export.c says */
    struct int_map programs; /* the paths, by stream and process */
    bool knows_files;        /* format 1 has only names */
    int64_t events;          /* for the format to count, unless it uses export_events */
    void *state;             /* the format's own */
};

/* Adds the text of one selected event. */
typedef void event_writer(struct exporter *exporter, struct buffer *text, const struct event *event,
                          const struct row *row);

void export_events(struct exporter *exporter, enum event_order order, uint32_t kinds,
                   event_writer *write);
/* Absent if it is not known. */
struct text exporter_program(const struct exporter *exporter, const struct event *event);
/* A line that starts with '#' for each thing that the run lacks. */
void put_missing_as_comments(const struct run *run, struct buffer *text);

/* The members from "duration_ns" on, each after a comma. */
void put_json_row(struct exporter *exporter, struct buffer *text, const struct row *row);
void put_csv_name(struct buffer *text, struct text name);

void export_jsonl(struct exporter *exporter);
void export_csv(struct exporter *exporter);
void export_text(struct exporter *exporter);
void export_perfetto(struct exporter *exporter);
void export_dxt(struct exporter *exporter);
void export_darshan(struct exporter *exporter);
void export_fio(struct exporter *exporter);
