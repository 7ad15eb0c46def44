#include "tracer/events/mapped_files.h"

#include <unistd.h>

#include "common/base/clock.h"
#include "tracer/events/effects.h"
#include "tracer/events/mapped_reading.h"

#define CREDIT_MAX_NS (20 * MILLISECOND_NS)
#define STOP_COST_NS (20 * INT64_C(1000))
#define ROUND_NS SECOND_NS

enum {
    TIME_SHARE = 200, /* one part in this many */
    /* Mappings this large have the second half of the credit to themselves. */
    LARGE_MAPPING = 8 << 20,
};

static void add_credit(struct observer *observer, int64_t now, int64_t cost_ns)
{
    struct mapped_files *files = &observer->mapped_files;
    int64_t earned = now > files->credited_at ? (now - files->credited_at) / TIME_SHARE : 0;
    files->credited_at = now > files->credited_at ? now : files->credited_at;
    files->credit_ns =
        (earned < CREDIT_MAX_NS - files->credit_ns ? files->credit_ns + earned : CREDIT_MAX_NS) -
        cost_ns;
    uint64_t least = files->credit_ns > CREDIT_MAX_NS / 2 ? 0
                     : files->credit_ns > 0               ? LARGE_MAPPING
                                                          : UINT64_MAX;
    least = observer->policy->logged.selected[SYSCALL_mmap] ? least : UINT64_MAX;
    observer->watch_is_stale |= least != observer->watch.least_size;
    observer->watch.least_size = least;
}

void mapped_files_begin(struct observer *observer)
{
    observer->mapped_files.credit_ns = CREDIT_MAX_NS;
    add_credit(observer, 0, 0);
}

static void set_watched(struct observer *observer, struct file_mapping *mapping, bool is_watched)
{
    if (mapping->is_watched == is_watched)
        return;
    unsigned place = address_filter_place(mapping->start);
    uint32_t *watchers = &observer->mapped_files.watchers[place];
    mapping->is_watched = is_watched;
    *watchers += is_watched ? 1 : -1;
    address_filter_set(&observer->watch.files, place, *watchers);
    observer->watch_is_stale = true;
}

static void watch_range(struct observer *observer, struct mapping_list *list, uint64_t start,
                        uint64_t end)
{
    size_t at, last = mapping_list_find(list, start, end, &at);
    for (; at < last; at++)
        set_watched(observer, &list->items[at], open_file_is_of_app(list->items[at].file));
}

static bool has_app_file(const struct mapping_list *list, uint64_t start, uint64_t end)
{
    size_t at, last = mapping_list_find(list, start, end, &at);
    while (at < last && !open_file_is_of_app(list->items[at].file))
        at++;
    return at < last;
}

/* Returns what it cost. */
static int64_t take_reading(struct observer *observer, struct account *account, pid_t tid,
                            int64_t now)
{
    int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    mapped_files_read(observer, account, tid, now);
    int64_t cost = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
    add_credit(observer, now, cost);
    return cost;
}

static uint64_t end_of(uint64_t start, uint64_t size)
{
    uint64_t page = getpagesize(), end = start + ((size + page - 1) & -page);
    return end >= start ? end : UINT64_MAX;
}

/* Those that were read at `now` are recorded as measured to their end. */
static void remove_range(struct observer *observer, struct account *account, uint64_t start,
                         uint64_t end, int64_t now)
{
    struct mapping_list *list = &account->mappings;
    mapping_list_split(list, start);
    mapping_list_split(list, end);
    size_t first, last = mapping_list_find(list, start, end, &first);
    for (size_t i = first; i < last; i++) {
        struct file_mapping *mapping = &list->items[i];
        set_watched(observer, mapping, false);
        if (mapping->read_at != now || mapping->is_inherited)
            continue;
        struct record record = mapped_record(account, mapping);
        record.mapped.settled = (int64_t)(mapping->end - mapping->start);
        journal_add(observer->journal, &record);
    }
    mapping_list_remove(list, first, last);
}

void mapped_files_before_change(struct observer *observer, struct actor *actor)
{
    const struct raw_call *raw = &actor->raw;
    uint64_t start = raw->arguments[0], size = raw->arguments[1];
    if (!raw->stopped || !actor->account->mappings.count)
        return;
    add_credit(observer, raw->start, 0);
    if (size < observer->watch.least_size)
        return;
    if (has_app_file(&actor->account->mappings, start, end_of(start, size)))
        take_reading(observer, actor->account, actor->tid, raw->start);
    else if (address_filter_has(&observer->watch.files, start))
        add_credit(observer, raw->start, STOP_COST_NS);
}

void mapped_files_name_synced(struct actor *actor)
{
    const struct mapping_list *list = &actor->account->mappings;
    struct call *call = &actor->call;
    uint64_t start = actor->raw.arguments[0];
    size_t at;
    if (mapping_list_find(list, start, start + 1, &at) <= at)
        return;
    call->files[0] = open_file_retain(list->items[at].file);
    call->retained |= 1;
    call->entries[0].record.call.path = call->files[0]->name;
    call->entries[0].record.call.file = open_file_id(call->files[0]);
}

void mapped_files_add(struct observer *observer, struct actor *actor)
{
    const struct raw_call *raw = &actor->raw;
    struct mapping_list *list = &actor->account->mappings;
    struct open_file *file = actor->call.files[4];
    uint64_t start = raw->result, end = end_of(start, raw->arguments[1]);
    if (list->count)
        remove_range(observer, actor->account, start, end, raw->start);
    if (!file || !actor->call.is_logged || !mapping_may_hold_data(raw->arguments) || end == start)
        return;
    mapping_list_add(list,
                     (struct file_mapping){start, end, raw->arguments[5], open_file_retain(file),
                                           .is_shared = raw->arguments[3] & MAP_SHARED});
    if (!raw->stopped || raw->arguments[1] < observer->watch.least_size)
        return;
    watch_range(observer, list, start, end);
    add_credit(observer, raw->end, STOP_COST_NS);
}

static void move_mapping(struct observer *observer, struct actor *actor)
{
    const struct raw_call *raw = &actor->raw;
    struct account *account = actor->account;
    struct mapping_list *list = &account->mappings;
    uint64_t start = raw->arguments[0], end = end_of(start, raw->arguments[1]);
    uint64_t size = end_of(0, raw->arguments[2]);
    size_t at;
    if (size < end - start)
        remove_range(observer, account, start + size, end, raw->start);
    mapping_list_split(list, start);
    mapping_list_split(list, end);
    struct file_mapping moved = {0};
    if (mapping_list_find(list, start, end, &at) > at) {
        moved = list->items[at];
        open_file_retain(moved.file);
    }
    remove_range(observer, account, start, end, UNKNOWN);
    remove_range(observer, account, raw->result, end_of(raw->result, size), UNKNOWN);
    if (!moved.file)
        return;
    struct record record = mapped_record(account, &moved);
    record.mapped.grown = (int64_t)(size - (moved.end - moved.start));
    if (record.mapped.grown > 0)
        journal_add(observer->journal, &record);
    moved.start = raw->result;
    moved.end = end_of(raw->result, size);
    moved.is_watched = false;
    mapping_list_add(list, moved);
}

void remap_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    const struct raw_call *raw = &actor->raw;
    struct mapping_list *list = &actor->account->mappings;
    uint64_t start = raw->arguments[0], end = end_of(start, raw->arguments[1]);
    if (ending != CALL_RETURNED || raw->result < 0 || !list->count)
        return;
    if (raw->number == SYSCALL_munmap) {
        remove_range(observer, actor->account, start, end, raw->start);
    } else if (raw->number == SYSCALL_mremap) {
        move_mapping(observer, actor);
    } else if (raw->arguments[2] & MS_SYNC) {
        size_t at, last = mapping_list_find(list, start, end, &at);
        for (struct file_mapping *mapping; at < last; at++)
            if ((mapping = &list->items[at])->is_shared && mapping->start >= start &&
                mapping->end <= end)
                mapping->dirty = 0;
    }
    if (!raw->stopped || raw->arguments[1] < observer->watch.least_size)
        return;
    /* What is left after the range may well be the next to go. */
    watch_range(observer, list, end, end + 1);
    watch_range(observer, list, raw->result, raw->result + 1);
}

void mapped_files_look(struct observer *observer, struct account *account, int64_t now)
{
    struct mapping_list *list = &account->mappings;
    add_credit(observer, now, 0);
    if (observer->watch.least_size > 0 || !list->count)
        return;
    watch_range(observer, list, 0, UINT64_MAX);
    if (!list->next_reading)
        list->next_reading = now + ROUND_NS;
    if (now < list->next_reading || !has_app_file(list, 0, UINT64_MAX))
        return;
    /* Half of the share, and the rest stays for mappings that go. */
    int64_t pause = take_reading(observer, account, account->pid, now) * 2 * TIME_SHARE;
    list->next_reading = now + (pause > ROUND_NS ? pause : ROUND_NS);
}

void mapped_files_look_last(struct observer *observer, const struct actor *actor, int64_t now)
{
    struct account *account = actor->account;
    account->mappings.last_look = now;
    if (has_app_file(&account->mappings, 0, UINT64_MAX))
        mapped_files_read(observer, account, actor->tid, now);
}

/* A child has none of the file's pages until it touches them. */
void mapped_files_inherit(struct observer *observer, struct account *child,
                          const struct account *parent)
{
    for (size_t i = 0; i < parent->mappings.count; i++) {
        const struct file_mapping *own = &parent->mappings.items[i];
        mapping_list_add(&child->mappings,
                         (struct file_mapping){own->start, own->end, own->file_offset,
                                               open_file_retain(own->file), own->is_shared,
                                               .is_inherited = true});
        set_watched(observer, &child->mappings.items[i], own->is_watched);
    }
}

void mapped_files_forget(struct observer *observer, struct account *account)
{
    int64_t last_look = account->mappings.last_look;
    remove_range(observer, account, 0, UINT64_MAX, last_look ? last_look : UNKNOWN);
    mapping_list_release(&account->mappings);
}
