/* The fields of JSONL as columns. One that does not apply, or is unknown, is empty. */
#include <ctype.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "filters/flags.h"
#include "reports/export/exporter.h"
#include "reports/text/library_line.h"
#include "reports/text/structures.h"

static void put_field(struct buffer *text, struct text field)
{
    /* Spreadsheets may also split at semicolons and tabs. */
    bool quoted = false;
    for (size_t i = 0; i < field.size; i++)
        quoted |= strchr("\",;\t\r\n", field.data[i]) != NULL;
    put_string(text, quoted ? "\"" : "");
    for (size_t i = 0; i < field.size; i++)
        put_bytes(text, field.data[i] == '"' ? "\"\"" : field.data + i, 1 + (field.data[i] == '"'));
    put_string(text, quoted ? "\"" : "");
}

/* Any other name is given as a C string. That starts with a quote, so it is neither a formula nor
 * equal to a name that is given as it is. */
void put_csv_name(struct buffer *text, struct text name)
{
    if (!name.data)
        return;
    if (name.size && (name.data[0] == '/' || isalnum((unsigned char)name.data[0])) &&
        is_utf8(name)) {
        put_field(text, name);
        return;
    }
    struct buffer literal = {0};
    put_quoted(&literal, name);
    put_field(text, (struct text){literal.data, literal.size});
    buffer_release(&literal);
}

static inline void put_number(struct buffer *text, int64_t value)
{
    if (value != UNKNOWN)
        put_signed(text, value);
    put_char(text, ',');
}

static void put_library_columns(struct exporter *exporter, struct buffer *text,
                                const struct row *row)
{
    const int64_t numbers[] = {row->peer, row->tag, row->source, row->source_tag};
    put_char(text, ',');
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        put_number(text, row->site ? numbers[i] : UNKNOWN);
    put_string(text, row->site && row->comm != UNKNOWN ? comm_name(row->comm).text : "");
    put_char(text, ',');
    put_cached_name(text, &exporter->names, text_of(row->site));
    put_char(text, ',');
    put_string(text, row->within ? row->within : "");
}

static void put_event(struct exporter *exporter, struct buffer *text, const struct event *event,
                      const struct row *row)
{
    put_number(text, rank_in_world(event->stream->rank));
    put_cached_name(text, &exporter->names, text_of(event->stream->host->name));
    put_char(text, ',');
    put_number(text, event->record->pid);
    put_number(text, event->record->tid);
    put_string(text, row->call);
    put_char(text, ',');
    put_number(text, event->time);
    put_number(text, row->duration);
    put_number(text, row->result);
    if (row->error_number)
        put_errno(text, row->error_number);
    put_char(text, ',');
    put_cached_name(text, &exporter->names, row->path);
    put_char(text, ',');
    put_number(text, row->fd < 0 ? UNKNOWN : row->fd);
    put_string(text, row->operation ? row->operation : "");
    put_char(text, ',');
    put_number(text, row->operation || row->site ? row->offset : UNKNOWN);
    put_number(text, row->operation || row->site ? row->bytes : UNKNOWN);
    put_cached_name(text, &exporter->names, row->new_path);
    if (run_sites(exporter->run)->has_library_calls)
        put_library_columns(exporter, text, row);
    put_char(text, ',');
    put_number(text, row->file);
    if (world_of(event->stream->rank))
        put_unsigned(text, world_of(event->stream->rank));
    put_char(text, ',');
    put_string(text, row->request ? row->request : "");
    put_char(text, ',');
    put_number(text, row->completed);
    if (row->open_flags != UNKNOWN)
        put_open_flags(text, row->open_flags);
    put_char(text, ',');
    put_number(text, row->size);
    put_number(text, row->range_offset);
    put_number(text, row->length);
    if (row->command != UNKNOWN)
        put_names(text, argument_names(ARG_FCNTL_COMMAND), row->command);
    put_char(text, ',');
    put_cached_name(text, &exporter->names, exporter_program(exporter, event));
    put_char(text, '\n');
}

void export_csv(struct exporter *exporter)
{
    put_string(&exporter->out.text, "rank,host,pid,tid,call,start_ns,duration_ns,ret,errno,path,fd,"
                                    "op,offset,bytes,new_path");
    if (run_sites(exporter->run)->has_library_calls)
        put_string(&exporter->out.text, ",peer,tag,source,source_tag,comm,site,within");
    put_string(&exporter->out.text,
               ",file,world,request,completed_ns,flags,size,range_offset,length,"
               "command,program\n");
    export_events(exporter, IN_TIME_ORDER, EXPORTED_KINDS | PROGRAM_KINDS, put_event);
}
