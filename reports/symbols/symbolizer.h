/* Turns a module and an offset into functions and lines. Each file is read once, and each address
 * looked up once. Names may hold any bytes. Nothing is fetched from the network. */
#pragma once

#include "common/format/snapshot.h"
#include "reports/symbols/debug_info.h"

struct code_place {
    size_t frame_count;          /* at least 1 */
    struct source_frame *frames; /* the real function, then those inlined into it */
    uint64_t function_start;     /* 0 without a symbol */
};

struct symbolizer;

/* The run, which may be NULL, has the modules of containers. */
struct symbolizer *symbolizer_create(const char *run_directory);
/* Accepts NULL. */
void symbolizer_destroy(struct symbolizer *symbolizer);

/* `offset` is an address as the module's file has it; for a call site, give the return address
 * less one. The result lasts as long as the symbolizer. */
const struct code_place *symbolizer_locate(struct symbolizer *symbolizer,
                                           const struct code_module *module, uint64_t offset);
/* The offset of a function, or 0; in a module that symbolizer_locate has been asked about. */
uint64_t symbolizer_find_function(struct symbolizer *symbolizer, const struct code_module *module,
                                  const char *symbol);
/* Another file to try if the module's own has gone or changed, such as /proc/PID/exe. */
void symbolizer_offer_file(struct symbolizer *symbolizer, const struct code_module *module,
                           const char *path);
/* The paths of modules that were asked about and have no matching file here, then NULL. */
const char *symbolizer_missing_file(const struct symbolizer *symbolizer, size_t *cursor);
