#include "reports/reader/sites.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/base/buffer.h"
#include "common/base/memory.h"
#include "common/format/json_file.h"
#include "reports/reader/private.h"
#include "reports/reader/stored_records.h"
#include "reports/reader/transfer.h"

static char *plain_name(struct text symbol)
{
    struct buffer name = {0};
    for (size_t i = 0; i < symbol.size; i++) {
        unsigned char byte = symbol.data[i];
        bool is_plain = isalnum(byte) || (byte && strchr("_.$", byte));
        put_format(&name, is_plain ? "%c" : "%%%02X", byte);
    }
    return buffer_take_string(&name);
}

static char *copy_text(struct text text)
{
    return copy_bytes(text.data, text.size);
}

static struct site *enter_site(struct sites *sites, const struct record *record,
                               const struct site *caller, struct buffer *key)
{
    const int64_t numbers[] = {
        record->site.offset, record->site.traits, caller ? (int64_t)caller->index : -1,
        (int64_t)record->site.function.size, (int64_t)record->site.module.size};
    key->size = 0;
    put_bytes(key, numbers, sizeof numbers);
    put_bytes(key, record->site.function.data, record->site.function.size);
    put_bytes(key, record->site.module.data, record->site.module.size);
    put_bytes(key, record->site.build_id.data, record->site.build_id.size);
    struct string_entry *entry =
        string_map_enter(&sites->by_place, (struct text){key->data, key->size});
    if (entry->value)
        return entry->value;
    struct site *site = entry->value = allocate(sizeof *site);
    *site = (struct site){
        .index = sites->by_place.count - 1,
        .function = plain_name(record->site.function),
        .is_mpi = record->site.traits & SITE_OF_MPI,
        .is_logged = record->site.traits & SITE_LOGGED,
        .module = {copy_text(record->site.module), copy_text(record->site.build_id)},
        .is_caller = record->site.traits & SITE_IS_CALLER,
        .is_of_io = record->site.traits & SITE_OF_IO,
        .through = record->site.traits & -THROUGH_STDIO & (2 * THROUGH_COLLECTIVE - 1),
        .caller = caller,
        .depth = caller ? caller->depth + 1 : 1,
        .offset = record->site.offset};
    sites->has_library_calls |= !site->is_of_io;
    /* It becomes part of a debug file's path. */
    site->module.build_id[strspn(site->module.build_id, "0123456789abcdef")] = '\0';
    return site;
}

int sites_load(struct run *run, const char *directory, struct error *error)
{
    struct buffer key = {0};
    for (size_t i = 0; i < run->size.streams; i++) {
        struct stream *stream = &run->streams[i]->stream;
        struct stored_records records = {.run = run, .stream = stream, .kinds = KIND(RECORD_SITE)};
        for (const struct record *record; (record = stored_records_next(&records));) {
            const struct site *caller =
                record->site.caller ? int_map_get(&stream->sites, record->site.caller) : NULL;
            caller = caller && caller->depth < CALL_DEPTH_MAX ? caller : NULL;
            int_map_put(&stream->sites, record->site.id,
                        enter_site(&run->sites, record, caller, &key));
        }
    }
    buffer_release(&key);
    return json_file_load(directory, SITES_FILE, &run->sites.saved, error);
}

static void destroy_site(void *untyped)
{
    struct site *site = untyped;
    free(site->function);
    free(site->module.path);
    free(site->module.build_id);
    free(site->location);
    free(site);
}

void sites_unload(struct sites *sites)
{
    string_map_clear(&sites->by_place, destroy_site);
    json_decref(sites->saved);
}

bool site_is_communication(const struct site *site)
{
    return site->is_mpi && strncmp(site->function, "MPI_Init", strlen("MPI_Init")) != 0 &&
           strncmp(site->function, "MPI_File_", strlen("MPI_File_")) != 0 &&
           strcmp(site->function, "MPI_Session_init") != 0;
}

uint64_t site_unsized_calls(const struct site *site, const struct record *counts)
{
    return quantity(site->is_mpi ? counts->site_counts.unsized : counts->site_counts.count);
}

const struct site *site_find(const struct int_map *by_id, int64_t id)
{
    static const struct site lost = {
        .index = SIZE_MAX, .function = "unknown_function", .location = "unknown"};
    const struct site *site = by_id ? int_map_get(by_id, id) : NULL;
    return site ? site : &lost;
}
