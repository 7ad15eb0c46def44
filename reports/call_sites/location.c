#include "reports/call_sites/location.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/escape.h"
#include "common/base/memory.h"
#include "common/format/json_file.h"
#include "reports/call_sites/tail_call.h"

/* Such as a fortified fread, or MPI's C++ classes, inlined into the user's function. */
static bool is_in_system_header(const struct source_frame *frame)
{
    return strncmp(frame->file, "/usr/include/", strlen("/usr/include/")) == 0 ||
           strstr(frame->file, "/mpi/cxx/") || strcmp(basename(frame->file), "mpicxx.h") == 0;
}

/* NULL if nothing is known but the address. */
static char *named_location(struct symbolizer *symbolizer, const struct code_module *module,
                            uint64_t offset, const char *function)
{
    if (offset >> 62 == SCRIPT_LINE_MARK >> 62)
        return format_string("%s:%" PRIu32, module->path, (uint32_t)offset);
    if (function)
        offset = follow_tail_call(symbolizer, module, offset, function);
    const struct code_place *place = symbolizer_locate(symbolizer, module, offset);
    const struct source_frame *frame = &place->frames[place->frame_count - 1];
    while (frame > place->frames && (!frame->file || is_in_system_header(frame)))
        frame--;
    if (frame->file)
        return format_string("%s:%d", frame->file, frame->line);
    if (frame->function && place->function_start)
        return format_string("%s+%#" PRIx64, frame->function, offset + 1 - place->function_start);
    return NULL;
}

static char *bare_location(const struct code_module *module, uint64_t offset)
{
    if (!module || !*module->path)
        return format_string("%#" PRIx64, offset + 1);
    return format_string("%s+%#" PRIx64, basename(module->path), offset + 1);
}

char *location_of(struct symbolizer *symbolizer, const struct code_module *module, uint64_t offset,
                  const char *function)
{
    char *named = module ? named_location(symbolizer, module, offset, function) : NULL;
    return named ? named : bare_location(module, offset);
}

/* `saved` gains the locations that have names. */
static void locate_site(struct site *site, struct symbolizer *symbolizer, json_t *saved)
{
    char *module = word_escape(*site->module.build_id ? site->module.build_id : site->module.path);
    char *key = format_string("%s %s+%#" PRIx64, site->function, module, site->offset);
    const char *known = json_string_value(json_object_get(saved, key));
    if (known) {
        site->location = word_unescape(copy_string(known));
    } else if ((site->location =
                    named_location(symbolizer, &site->module, site->offset,
                                   site->is_caller || site->is_of_io ? NULL : site->function))) {
        char *escaped = word_escape(site->location);
        json_object_set_new(saved, key, json_string(escaped));
        free(escaped);
    } else {
        site->location = bare_location(&site->module, site->offset);
    }
    if (site->caller && !site->is_of_io) {
        char *own = site->location;
        site->location = format_string("%s < %s", own, site->caller->location);
        free(own);
    }
    free(key);
    free(module);
}

static json_t *locate_all(const struct run *run, bool of_io, bool of_library)
{
    const struct sites *sites = run_sites(run);
    json_t *saved = json_is_object(sites->saved) ? json_copy(sites->saved) : json_object();
    struct symbolizer *symbolizer = symbolizer_create(run_path(run));
    for (size_t i = 0; i < sites->by_place.count; i++)
        if (!site_at(sites, i)->location && (site_at(sites, i)->is_of_io ? of_io : of_library))
            locate_site(site_at(sites, i), symbolizer, saved);
    symbolizer_destroy(symbolizer);
    return saved;
}

void sites_locate(const struct run *run, bool of_io)
{
    json_decref(locate_all(run, of_io, !of_io));
}

int sites_locate_for_good(const struct run *run, const char *directory, struct error *error)
{
    if (!run_sites(run)->by_place.count)
        return 0;
    return json_file_save(directory, SITES_FILE, locate_all(run, true, true), error);
}
