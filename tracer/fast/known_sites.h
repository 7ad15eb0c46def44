/* What a rank's processes have learned of the sites in a file, so that the next to run its code
 * need not stop to learn it again. */
#pragma once

#include "common/base/int_map.h"
#include "common/base/string_map.h"
#include "tracer/arch/site_code.h"

struct site_plan {
    struct code_window window; /* it holds wherever the code is still this */
    struct site_code code;
};

struct known_site {
    int stops;
    uint64_t offset;        /* in the file, of its return address */
    struct site_plan *plan; /* or NULL */
};

/* Code in one address space. */
struct code_range {
    uint64_t start, end, file_start;
    struct int_map *sites; /* by offset; NULL unless it is a file's */
    bool has_known_plans;  /* that are yet to be applied here */
};

/* `known` goes by path. */
struct int_map *known_sites_of(struct string_map *known, const char *path);
struct known_site *known_site_at(const struct code_range *range, uint64_t return_address);
void known_code_release(struct string_map *known);
