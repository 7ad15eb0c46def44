#include "reports/analysis/coverage.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"

enum {
    /* The sample is one cell in each group of 2^level cells. The file's first cell is always
     * watched as well, since ranks that all write a header meet there. */
    CELL_SIZE = 64,
    SMALL_LIMIT = 4 * CELL_SIZE, /* half of it holds any two cells, so thinning always ends */
    LARGE_LIMIT = 16384,
    LARGE_ONES_MAX = 64,
    FAR_FROM_GAP = 2 * SMALL_LIMIT,
    MANY_ERASURES = 10000,
    ERASED_LIMIT = 2 * FAR_FROM_GAP,
    REMEMBERED_CHOICES = 8192,
    WAITING_MAX = 2048,
    PIECES_ADDED_MAX = 2, /* by one range, which can split a piece */
};

struct piece {
    struct interval bytes;
    bool own;       /* touched by the present rank */
    uint8_t weight; /* while it waits */
};

static uint32_t count_of(const struct coverage *coverage)
{
    return coverage->before + coverage->after;
}

static struct piece *piece_at(const struct coverage *coverage, uint32_t index)
{
    uint32_t gap = coverage->capacity - count_of(coverage);
    return &coverage->pieces[index < coverage->before ? index : index + gap];
}

static void move_gap(struct coverage *coverage, uint32_t index)
{
    struct piece *pieces = coverage->pieces;
    uint32_t before = coverage->before, gap = coverage->capacity - count_of(coverage);
    if (index < before)
        memmove(pieces + index + gap, pieces + index, (before - index) * sizeof *pieces);
    else if (index > before)
        memmove(pieces + before, pieces + before + gap, (index - before) * sizeof *pieces);
    coverage->after = count_of(coverage) - index;
    coverage->before = index;
}

static void make_room(struct coverage *coverage)
{
    if (coverage->pieces && count_of(coverage) + PIECES_ADDED_MAX <= coverage->capacity)
        return;
    move_gap(coverage, count_of(coverage));
    coverage->capacity = 2 * coverage->capacity + PIECES_ADDED_MAX;
    coverage->pieces = reallocate(coverage->pieces, coverage->capacity * sizeof(struct piece));
}

static void put_before_gap(struct coverage *coverage, struct piece piece)
{
    struct piece *next = &coverage->pieces[coverage->before];
    if (coverage->before && next[-1].bytes.last == piece.bytes.first && next[-1].own == piece.own)
        next[-1].bytes.last = piece.bytes.last;
    else
        coverage->pieces[coverage->before++] = piece;
}

static struct piece *after_gap(const struct coverage *coverage)
{
    return &coverage->pieces[coverage->capacity - coverage->after];
}

static uint32_t first_ending_after(const struct coverage *coverage, int64_t offset)
{
    uint32_t low = 0, high = count_of(coverage);
    /* Mostly it is at the gap, or just beyond. */
    if (coverage->before && piece_at(coverage, coverage->before - 1)->bytes.last <= offset) {
        low = coverage->before;
        if (low + 2 < high && piece_at(coverage, low + 2)->bytes.last > offset)
            high = low + 2;
    }
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (piece_at(coverage, middle)->bytes.last <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Each byte stands for 2^weight. */
static void mark_now(struct coverage *coverage, struct piece piece, unsigned weight)
{
    struct interval bytes = piece.bytes;
    uint32_t index = first_ending_after(coverage, bytes.first);
    const struct piece *met = index < count_of(coverage) ? piece_at(coverage, index) : NULL;
    if (met && met->own && met->bytes.first <= bytes.first && met->bytes.last >= bytes.last) {
        coverage->repeated += (uint64_t)interval_size(bytes) << weight;
        return;
    }
    make_room(coverage);
    move_gap(coverage, index);
    while (coverage->after && after_gap(coverage)->bytes.first <= bytes.last) {
        struct piece old = *after_gap(coverage);
        uint64_t common = interval_size(interval_common(old.bytes, bytes));
        *(old.own ? &coverage->repeated : &coverage->shared) += common << weight;
        if (old.bytes.first < bytes.first)
            put_before_gap(coverage,
                           (struct piece){{old.bytes.first, bytes.first}, .own = old.own});
        if (old.bytes.last > bytes.last && old.own != piece.own) {
            after_gap(coverage)->bytes.first = bytes.last;
            break;
        }
        interval_widen(&piece.bytes, (struct interval){bytes.first, old.bytes.last});
        coverage->after--;
    }
    put_before_gap(coverage, piece);
}

static int by_start(const void *left, const void *right)
{
    return COMPARE(((const struct piece *)left)->bytes.first,
                   ((const struct piece *)right)->bytes.first);
}

static void settle(struct coverage *coverage)
{
    if (!coverage->waiting)
        return;
    qsort(coverage->waiting, coverage->waiting_count, sizeof(struct piece), by_start);
    for (uint32_t i = 0; i < coverage->waiting_count; i++)
        mark_now(coverage, coverage->waiting[i], coverage->waiting[i].weight);
    free(coverage->waiting);
    coverage->waiting = NULL;
    coverage->waiting_count = 0;
}

static bool is_far_from_gap(const struct coverage *coverage, int64_t offset)
{
    return (coverage->before > FAR_FROM_GAP &&
            piece_at(coverage, coverage->before - FAR_FROM_GAP)->bytes.first > offset) ||
           (coverage->after > FAR_FROM_GAP &&
            piece_at(coverage, coverage->before + FAR_FROM_GAP)->bytes.first < offset);
}

static void mark(struct coverage *coverage, struct piece piece, unsigned weight)
{
    if (!is_far_from_gap(coverage, piece.bytes.first)) {
        mark_now(coverage, piece, weight);
        return;
    }
    piece.weight = weight;
    ARRAY_APPEND(coverage->waiting, coverage->waiting_count, piece);
    if (coverage->waiting_count == WAITING_MAX)
        settle(coverage);
}

/* A group takes the cell of one of its halves, so each level's sample lies within the last one's.
 * The choice is a hash, or it would keep step with a stride. */
static int64_t choose_cell(uint64_t group, unsigned level)
{
    for (; level; level--) {
        uint64_t hash = (group << 6 | level) * 0x9e3779b97f4a7c15U;
        group = 2 * group + ((hash ^ hash >> 32) * 0xd6e8feb86659fd93U >> 63);
    }
    return (int64_t)group;
}

/* Choosing is slow, and requests come back to the same few thousand groups. */
static int64_t sampled_cell(uint64_t group, unsigned level)
{
    static _Thread_local struct choice {
        uint64_t of;
        int64_t cell;
    } choices[REMEMBERED_CHOICES];
    struct choice *known = &choices[group % REMEMBERED_CHOICES];
    if (known->of != (group << 6 | level))
        *known = (struct choice){group << 6 | level, choose_cell(group, level)};
    return known->cell;
}

static int64_t group_of(int64_t offset, unsigned level)
{
    return offset / CELL_SIZE >> level;
}

static bool spans_too_much(struct interval bytes, unsigned level, uint32_t limit)
{
    return level && group_of(bytes.last, level) - group_of(bytes.first, level) > limit;
}

static void mark_cell(struct coverage *coverage, struct piece piece, int64_t cell, unsigned weight)
{
    struct interval whole = {cell * CELL_SIZE, (cell + 1) * CELL_SIZE};
    piece.bytes = interval_common(piece.bytes, whole);
    if (interval_size(piece.bytes) > 0)
        mark(coverage, piece, weight);
}

static void mark_sample(struct coverage *coverage, struct piece piece)
{
    unsigned level = coverage->level;
    if (piece.bytes.first < CELL_SIZE)
        mark_cell(coverage, piece, 0, 0);
    int64_t last_group = group_of(piece.bytes.last - 1, level);
    for (int64_t group = group_of(piece.bytes.first, level); group <= last_group; group++) {
        int64_t cell = sampled_cell(group, level);
        if (cell)
            mark_cell(coverage, piece, cell, level);
    }
}

static bool try_level(struct coverage *coverage, unsigned level)
{
    struct coverage thinner = {coverage->repeated, coverage->shared, level,
                               .limit = coverage->limit, .erasures = coverage->erasures};
    bool fits = true;
    for (uint32_t i = 0; fits && i < count_of(coverage); i++) {
        fits = !spans_too_much(piece_at(coverage, i)->bytes, level, thinner.limit);
        if (fits)
            mark_sample(&thinner, *piece_at(coverage, i));
        fits = fits && count_of(&thinner) <= thinner.limit / 2;
    }
    struct piece *unused = fits ? coverage->pieces : thinner.pieces;
    if (fits)
        memcpy(coverage, &thinner, sizeof thinner);
    free(unused);
    return fits;
}

static void thin(struct coverage *coverage, unsigned level)
{
    settle(coverage);
    uint64_t cells = 0;
    for (uint32_t i = 0; i < count_of(coverage); i++)
        cells += interval_size(piece_at(coverage, i)->bytes) / CELL_SIZE;
    /* Trying a level is slow, and each halves the cells. */
    while (cells >> (level - coverage->level) > coverage->limit / 2 || !try_level(coverage, level))
        level++;
}

static void set_limit(struct coverage *coverage, unsigned *large_ones)
{
    coverage->limit = ++*large_ones <= LARGE_ONES_MAX ? LARGE_LIMIT : SMALL_LIMIT;
}

void coverage_add(struct coverage *coverage, struct interval bytes, unsigned *large_ones)
{
    if (!coverage->limit && count_of(coverage) >= SMALL_LIMIT)
        set_limit(coverage, large_ones);
    while (coverage->limit && (count_of(coverage) > coverage->limit ||
                               spans_too_much(bytes, coverage->level, coverage->limit)))
        thin(coverage, coverage->level + 1);
    if (coverage->level)
        mark_sample(coverage, (struct piece){bytes, .own = true});
    else
        mark(coverage, (struct piece){bytes, .own = true}, 0);
}

void coverage_end_rank(struct coverage *coverage)
{
    settle(coverage);
    move_gap(coverage, 0);
    for (; coverage->after; coverage->after--)
        put_before_gap(coverage, (struct piece){after_gap(coverage)->bytes, .own = false});
}

void coverage_merge(struct coverage *coverage, struct coverage *of_rank, unsigned *large_ones)
{
    settle(of_rank);
    coverage->repeated += of_rank->repeated;
    if (!count_of(of_rank))
        return;
    /* Its sample then lies within the rank's. */
    if (coverage->level < of_rank->level) {
        if (!coverage->limit)
            set_limit(coverage, large_ones);
        thin(coverage, of_rank->level);
    }
    for (uint32_t i = 0; i < count_of(of_rank); i++)
        coverage_add(coverage, piece_at(of_rank, i)->bytes, large_ones);
    coverage_end_rank(coverage);
}

void coverage_erase(struct coverage *coverage, struct interval bytes)
{
    settle(coverage);
    uint32_t index = first_ending_after(coverage, bytes.first);
    if (index == count_of(coverage) || piece_at(coverage, index)->bytes.first >= bytes.last)
        return;
    /* An erasure cannot wait, so the way to it must be short. */
    if (++coverage->erasures > MANY_ERASURES && coverage->limit > ERASED_LIMIT)
        coverage->limit = ERASED_LIMIT;
    make_room(coverage);
    move_gap(coverage, index);
    while (coverage->after && after_gap(coverage)->bytes.first < bytes.last) {
        struct piece old = *after_gap(coverage);
        if (old.bytes.first < bytes.first)
            put_before_gap(coverage,
                           (struct piece){{old.bytes.first, bytes.first}, .own = old.own});
        if (old.bytes.last > bytes.last) {
            after_gap(coverage)->bytes.first = bytes.last;
            break;
        }
        coverage->after--;
    }
}

void coverage_forget(struct coverage *coverage)
{
    settle(coverage);
    coverage->before = coverage->after = 0;
}

void coverage_release(struct coverage *coverage)
{
    settle(coverage);
    free(coverage->pieces);
    coverage->pieces = NULL;
    coverage->before = coverage->after = coverage->capacity = 0;
}
