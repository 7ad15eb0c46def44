#include "tracer/fast/known_sites.h"

#include <stdlib.h>

#include "common/base/memory.h"

struct int_map *known_sites_of(struct string_map *known, const char *path)
{
    struct string_entry *entry = string_map_enter(known, text_of(path));
    return entry->value ? entry->value : (entry->value = allocate(sizeof(struct int_map)));
}

struct known_site *known_site_at(const struct code_range *range, uint64_t return_address)
{
    uint64_t offset = return_address - range->file_start;
    struct known_site *site = int_map_get(range->sites, offset);
    if (!site) {
        site = copy_bytes(&(struct known_site){.offset = offset}, sizeof *site);
        int_map_put(range->sites, offset, site);
    }
    return site;
}

static void destroy_site(void *site)
{
    free(((struct known_site *)site)->plan);
    free(site);
}

static void destroy_sites(void *sites)
{
    int_map_clear(sites, destroy_site);
    free(sites);
}

void known_code_release(struct string_map *known)
{
    string_map_clear(known, destroy_sites);
}
