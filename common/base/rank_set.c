#include "common/base/rank_set.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/base/memory.h"

/* The index of the first range that ends at or after `rank`. */
static size_t find_range(const struct rank_set *set, uint32_t rank)
{
    size_t low = 0;
    for (size_t high = set->range_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (set->ranges[middle].last < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void rank_set_add_range(struct rank_set *set, uint32_t first, uint32_t last)
{
    size_t from = find_range(set, first ? first - 1 : 0), to = from;
    for (; to < set->range_count && set->ranges[to].first <= (uint64_t)last + 1; to++) {
        first = set->ranges[to].first < first ? set->ranges[to].first : first;
        last = set->ranges[to].last > last ? set->ranges[to].last : last;
    }
    if (to == from)
        set->ranges = reallocate(set->ranges, (set->range_count + 1) * sizeof *set->ranges);
    memmove(&set->ranges[from + 1], &set->ranges[to],
            (set->range_count - to) * sizeof *set->ranges);
    set->ranges[from] = (struct rank_range){first, last};
    set->range_count += 1 - (to - from);
}

void rank_set_add(struct rank_set *set, uint32_t rank)
{
    rank_set_add_range(set, rank, rank);
}

static bool take(const char **at, char character)
{
    *at += strspn(*at, " \t\r\n");
    bool found = **at == character;
    *at += found && character;
    return found;
}

static bool take_number(const char **at, unsigned long *number)
{
    *at += strspn(*at, " \t");
    if (!isdigit((unsigned char)**at))
        return false;
    *number = strtoul(*at, (char **)at, 10);
    return *number <= INT32_MAX;
}

/* It is of `world` unless it names its own. */
static bool take_rank(const char **at, unsigned long world, unsigned long *id)
{
    unsigned long rank;
    if (!take_number(at, &rank))
        return false;
    if (take(at, ':') && (world = rank, !take_number(at, &rank)))
        return false;
    *id = rank_id(world, rank);
    return world_of(*id) == world && rank_in_world(*id) == rank;
}

int rank_set_parse(struct rank_set *set, const char *list, struct error *error)
{
    const char *at = list;
    bool is_bracketed = take(&at, '[');
    for (unsigned long first, last; take_rank(&at, 0, &first);) {
        last = first;
        if ((take(&at, '-') && !take_rank(&at, world_of(first), &last)) || last < first)
            break;
        rank_set_add_range(set, first, last);
        if (take(&at, ','))
            continue;
        if (take(&at, ']') == is_bracketed && take(&at, '\0'))
            return 0;
        break;
    }
    return error_set(error, "\"%s\" is not a list of ranks; write one like 0-3,7", list);
}

void rank_set_release(struct rank_set *set)
{
    free(set->ranges);
    *set = (struct rank_set){0};
}

uint64_t rank_set_size(const struct rank_set *set)
{
    uint64_t size = 0;
    for (size_t i = 0; i < set->range_count; i++)
        size += (uint64_t)set->ranges[i].last - set->ranges[i].first + 1;
    return size;
}

bool rank_set_has(const struct rank_set *set, uint32_t rank)
{
    size_t index = find_range(set, rank);
    return index < set->range_count && set->ranges[index].first <= rank;
}

bool rank_set_equal(const struct rank_set *a, const struct rank_set *b)
{
    return a->range_count == b->range_count &&
           (!a->range_count ||
            memcmp(a->ranges, b->ranges, a->range_count * sizeof *a->ranges) == 0);
}

struct rank_set rank_set_without(const struct rank_set *a, const struct rank_set *b)
{
    struct rank_set rest = {0};
    for (size_t i = 0; i < a->range_count; i++) {
        uint64_t next = a->ranges[i].first, last = a->ranges[i].last;
        for (size_t j = find_range(b, next); j < b->range_count && b->ranges[j].first <= last;
             j++) {
            if (b->ranges[j].first > next)
                rank_set_add_range(&rest, next, b->ranges[j].first - 1);
            next = (uint64_t)b->ranges[j].last + 1;
        }
        if (next <= last)
            rank_set_add_range(&rest, next, last);
    }
    return rest;
}

void put_ranks(struct buffer *out, const struct rank_set *set, size_t range_limit)
{
    put_char(out, '[');
    for (size_t i = 0; i < set->range_count && i < range_limit; i++) {
        put_string(out, i ? "," : "");
        put_string(out, rank_range_name(set->ranges[i].first, set->ranges[i].last).text);
    }
    put_string(out, set->range_count > range_limit ? ",...]" : "]");
}

void put_counted_ranks(struct buffer *out, const struct rank_set *set)
{
    put_ranks(out, set, SIZE_MAX);
    put_string(out, " (");
    put_unsigned(out, rank_set_size(set));
    put_string(out, rank_set_size(set) == 1 ? " process)" : " processes)");
}
