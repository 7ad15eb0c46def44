#include "reports/analysis/io_sites.h"

#include <stdlib.h>

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "reports/call_sites/location.h"
#include "reports/call_sites/own_frame.h"
#include "reports/reader/transfer.h"

enum {
    STRATA_MAX = 8192,
    ANY_FAMILY = 0,
    /* A stratum below one part in this many may well have no sample. */
    RARITY = 200,
};

struct share {
    const struct site *site; /* or NULL */
    double amounts[MEASURES];
    double samples;
};

struct stratum {
    uint64_t family;
    int number, size_class;
    enum activity activity;
    double amounts[MEASURES];
    struct share *shares;
    size_t share_count;
    struct stratum *next_of_family;
};

static uint64_t key_of(uint64_t family, int number, int size_class)
{
    return hash_number(family, (uint64_t)number << 8 | size_class);
}

static struct stratum *enter_stratum(struct io_sites *sites, uint64_t family, int number,
                                     int size_class)
{
    struct stratum *stratum = sites->latest;
    if (stratum && stratum->family == family && stratum->number == number &&
        stratum->size_class == size_class)
        return stratum;
    stratum = int_map_get(&sites->by_key, key_of(family, number, size_class));
    if (!stratum && sites->stratum_count >= STRATA_MAX)
        stratum = int_map_get(&sites->by_key, key_of(family = ANY_FAMILY, number, size_class));
    if (!stratum) {
        stratum =
            int_map_enter(&sites->by_key, key_of(family, number, size_class), sizeof *stratum);
        *stratum = (struct stratum){family, number, size_class, .activity = METADATA};
        ARRAY_APPEND(sites->strata, sites->stratum_count, stratum);
    }
    return sites->latest = stratum;
}

/* The sample of a call that submits requests says nothing of them. */
static struct stratum *stratum_of(struct io_sites *sites, uint64_t family, int64_t number,
                                  int64_t bytes)
{
    int role = syscall_row(number)->role;
    bool submits = role == ROLE_AIO_SUBMIT || role == ROLE_URING_ENTER;
    return enter_stratum(sites, submits || role == ROLE_COPY ? ANY_FAMILY : family,
                         syscall_row_number(number),
                         submits || bytes <= 0 ? 0 : 64 - __builtin_clzll(bytes));
}

void io_sites_count(struct io_sites *sites, const struct file *file, int64_t number,
                    const struct deed *deed)
{
    struct stratum *stratum = stratum_of(sites, file->family, number, deed->bytes);
    stratum->activity = deed->activity;
    stratum->amounts[BY_CALLS] += !deed->is_wait;
    stratum->amounts[BY_BYTES] += (double)deed->bytes;
    stratum->amounts[BY_TIME] += (double)deed->time_ns;
}

static void add_share(struct stratum *stratum, const struct share *more)
{
    size_t at = 0;
    while (at < stratum->share_count && stratum->shares[at].site != more->site)
        at++;
    if (at == stratum->share_count)
        ARRAY_APPEND(stratum->shares, stratum->share_count, (struct share){.site = more->site});
    for (int measure = 0; measure < MEASURES; measure++)
        stratum->shares[at].amounts[measure] += more->amounts[measure];
    stratum->shares[at].samples += more->samples;
}

void io_sites_add_sample(struct io_sites *sites, uint64_t family, const struct record *sample,
                         const struct site *site)
{
    double weight = (double)quantity(sample->sample.weight) / SAMPLE_WEIGHT_UNIT;
    int64_t bytes = quantity(sample->sample.bytes);
    add_share(stratum_of(sites, family, sample->sample.number, bytes),
              &(struct share){site,
                              {weight, weight * (double)bytes,
                               weight * (double)quantity(sample->sample.duration)},
                              1});
}

void io_sites_merge(struct io_sites *sites, struct io_sites *of_rank)
{
    for (size_t i = 0; i < of_rank->stratum_count; i++) {
        const struct stratum *more = of_rank->strata[i];
        struct stratum *sum = enter_stratum(sites, more->family, more->number, more->size_class);
        sum->activity = more->amounts[BY_CALLS] > 0 ? more->activity : sum->activity;
        for (int measure = 0; measure < MEASURES; measure++)
            sum->amounts[measure] += more->amounts[measure];
        for (size_t k = 0; k < more->share_count; k++)
            add_share(sum, &more->shares[k]);
    }
    io_sites_release(of_rank);
}

struct lines {
    struct string_map by_location;
    struct io_site unexplained;
    bool has_unsampled;
};

static struct io_site *line_of(struct lines *lines, const struct site *site)
{
    if (!site)
        return &lines->unexplained;
    const char *location = site_own_location(site);
    struct string_entry *entry = string_map_enter(&lines->by_location, text_of(location));
    if (!entry->value)
        entry->value = copy_bytes(&(struct io_site){.location = location}, sizeof(struct io_site));
    return entry->value;
}

/* Shares out the stratum's amounts as the samples of `model` fall. */
static void share_out(struct lines *lines, const struct stratum *stratum,
                      const struct stratum *model)
{
    double sums[MEASURES] = {0}, samples = 0;
    for (size_t i = 0; model && i < model->share_count; i++) {
        for (int measure = 0; measure < MEASURES; measure++)
            sums[measure] += model->shares[i].amounts[measure];
        samples += model->shares[i].samples;
    }
    lines->has_unsampled |= !(sums[BY_CALLS] > 0) && stratum->amounts[BY_CALLS] > 0;
    for (int measure = 0; !(sums[BY_CALLS] > 0) && measure < MEASURES; measure++)
        lines->unexplained.amounts[measure] += stratum->amounts[measure];
    for (size_t i = 0; model && sums[BY_CALLS] > 0 && i < model->share_count; i++) {
        const struct share *share = &model->shares[i];
        struct io_site *line = line_of(lines, share->site);
        for (int measure = 0; measure < MEASURES; measure++) {
            int by = sums[measure] > 0 ? measure : BY_CALLS;
            line->amounts[measure] += stratum->amounts[measure] * share->amounts[by] / sums[by];
        }
        line->is_estimated |= model != stratum || samples != stratum->amounts[BY_CALLS];
        line->through |= share->site ? share->site->through : 0;
    }
}

static bool is_rare(const struct stratum *stratum, const double totals[MEASURES])
{
    return stratum->amounts[BY_CALLS] * RARITY <= totals[BY_CALLS] &&
           stratum->amounts[BY_BYTES] * RARITY <= totals[BY_BYTES];
}

/* A rare stratum's sample that had little chance also stands for the rare ones that have none. */
static void pool_rare_samples(struct io_sites *pools, const struct stratum *stratum)
{
    for (size_t i = 0; i < stratum->share_count; i++) {
        struct share share = stratum->shares[i];
        if (share.amounts[BY_CALLS] > 2 * stratum->amounts[BY_CALLS])
            add_share(enter_stratum(pools, ANY_FAMILY, stratum->number, stratum->size_class),
                      &share);
    }
}

static int most_time_first(const void *left, const void *right)
{
    const struct io_site *a = left, *b = right;
    int order = COMPARE(b->amounts[BY_TIME], a->amounts[BY_TIME]);
    return order ? order : strcmp(a->location, b->location);
}

static void list_lines(struct io_sites *sites, struct lines *lines)
{
    sites->unexplained = lines->unexplained;
    for (size_t i = 0; i < lines->by_location.count; i++) {
        struct io_site line = *(struct io_site *)lines->by_location.entries[i]->value;
        /* Some of those calls may be its own. */
        line.is_estimated |= lines->has_unsampled;
        if (line.amounts[BY_CALLS] > 0)
            ARRAY_APPEND(sites->lines, sites->line_count, line);
    }
    if (sites->line_count)
        qsort(sites->lines, sites->line_count, sizeof *sites->lines, most_time_first);
    string_map_clear(&lines->by_location, free);
}

void io_sites_finish(struct io_sites *sites, const struct run *run)
{
    double totals[MEASURES] = {0};
    struct io_sites pools = {0};
    struct lines lines = {0};
    sites_locate(run, true);
    for (size_t i = 0; i < sites->stratum_count; i++)
        for (int measure = 0; measure < MEASURES; measure++)
            totals[measure] += sites->strata[i]->amounts[measure];
    for (size_t i = 0; i < sites->stratum_count; i++)
        if (is_rare(sites->strata[i], totals) && sites->strata[i]->amounts[BY_CALLS] > 0)
            pool_rare_samples(&pools, sites->strata[i]);
    for (size_t i = 0; i < sites->stratum_count; i++) {
        struct stratum *stratum = sites->strata[i];
        const struct stratum *model = stratum;
        if (!stratum->share_count && is_rare(stratum, totals))
            model = int_map_get(&pools.by_key,
                                key_of(ANY_FAMILY, stratum->number, stratum->size_class));
        share_out(&lines, stratum, model);
        stratum->next_of_family = int_map_get(&sites->by_family, stratum->family);
        int_map_put(&sites->by_family, stratum->family, stratum);
    }
    io_sites_release(&pools);
    list_lines(sites, &lines);
}

/* Returns whether it has any such calls. */
static bool share_out_family(struct lines *lines, const struct io_sites *sites, uint64_t family,
                             unsigned activities)
{
    bool has_any = false;
    for (const struct stratum *stratum = int_map_get(&sites->by_family, family); stratum;
         stratum = stratum->next_of_family) {
        if (activities >> stratum->activity & 1) {
            share_out(lines, stratum, stratum);
            has_any = true;
        }
    }
    return has_any;
}

struct io_site io_site_of_file(const struct io_sites *sites, const struct file *file,
                               unsigned activities)
{
    struct lines lines = {0};
    for (size_t i = 0; !file && i < sites->stratum_count; i++)
        if (activities >> sites->strata[i]->activity & 1)
            share_out(&lines, sites->strata[i], sites->strata[i]);
    /* Requests and copies are in strata of no family. */
    if (file && !share_out_family(&lines, sites, file->family, activities) &&
        activities & TRANSFERS && traffic_requests(&file->traffic))
        share_out_family(&lines, sites, ANY_FAMILY, activities);
    struct io_site best = {0};
    for (size_t i = 0; i < lines.by_location.count; i++) {
        const struct io_site *line = lines.by_location.entries[i]->value;
        if (!best.location || line->amounts[BY_TIME] > best.amounts[BY_TIME])
            best = *line;
    }
    string_map_clear(&lines.by_location, free);
    return best.amounts[BY_TIME] >= lines.unexplained.amounts[BY_TIME] / 2 ? best
                                                                           : (struct io_site){0};
}

bool file_goes_through(const struct io_sites *sites, const struct file *file, unsigned traits)
{
    double bytes = 0, all = 0;
    for (const struct stratum *stratum = int_map_get(&sites->by_family, file->family); stratum;
         stratum = stratum->next_of_family) {
        for (size_t i = 0; i < stratum->share_count; i++) {
            const struct share *share = &stratum->shares[i];
            all += share->amounts[BY_BYTES];
            bytes += share->site && share->site->through & traits ? share->amounts[BY_BYTES] : 0;
        }
    }
    return bytes > all / 2;
}

void io_sites_release(struct io_sites *sites)
{
    for (size_t i = 0; i < sites->stratum_count; i++)
        free(sites->strata[i]->shares);
    int_map_clear(&sites->by_key, free);
    int_map_clear(&sites->by_family, NULL);
    free(sites->strata);
    free(sites->lines);
    *sites = (struct io_sites){0};
}
