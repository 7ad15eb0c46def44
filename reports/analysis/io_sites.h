/* The lines of source that did the I/O. Calls are sorted into strata by their file's name, their
 * kind and their size. Each stratum's totals are exact, and its samples share them out. */
#pragma once

#include "reports/analysis/deed.h"
#include "reports/analysis/file.h"

enum {
    BY_CALLS,
    BY_BYTES,
    BY_TIME,
    MEASURES,
};

struct io_site {
    const char *location; /* the run's; NULL for the calls that no sample explains */
    double amounts[MEASURES];
    bool is_estimated;
    unsigned through; /* the THROUGH_ traits of its samples */
};

struct io_sites { /* all zeros is none */
    struct int_map by_key;
    struct stratum **strata;
    size_t stratum_count;
    struct stratum *latest;
    /* Once finished: */
    struct int_map by_family;
    struct io_site *lines; /* the most time first */
    size_t line_count;
    struct io_site unexplained;
};

/* For one rank. `number` is the call that the program made; for a wait, that of the last request.
 */
void io_sites_count(struct io_sites *sites, const struct file *file, int64_t number,
                    const struct deed *deed);
void io_sites_add_sample(struct io_sites *sites, uint64_t family, const struct record *sample,
                         const struct site *site);
/* Releases `of_rank`. */
void io_sites_merge(struct io_sites *sites, struct io_sites *of_rank);
void io_sites_finish(struct io_sites *sites, const struct run *run);
void io_sites_release(struct io_sites *sites);

/* The line with the most time in the file's calls of those activities, which are a set of bits; or
 * with no file, in those of all. Its location is NULL if none is known. */
struct io_site io_site_of_file(const struct io_sites *sites, const struct file *file,
                               unsigned activities);
/* Whether most of its bytes were moved by way of one of these THROUGH_ traits. */
bool file_goes_through(const struct io_sites *sites, const struct file *file, unsigned traits);
