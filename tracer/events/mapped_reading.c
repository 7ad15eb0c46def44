#include "tracer/events/mapped_reading.h"

#include "common/launch/proc.h"
#include "tracer/inspect/mappings.h"

struct usage {
    bool is_there, is_writable;
    double resident, dirty;
};

static double bytes_of(const struct region *region, const char *label)
{
    return 1024 * (double)proc_field(region->facts, label, 10);
}

/* A page that write() has left dirty counts as such in every mapping, even a read-only one. */
static double dirty_bytes(const struct region *region)
{
    if (!region->is_shared)
        return bytes_of(region, "\nAnonymous:") + bytes_of(region, "\nSwap:");
    return region->is_writable
               ? bytes_of(region, "\nShared_Dirty:") + bytes_of(region, "\nPrivate_Dirty:")
               : 0;
}

/* The kernel joins mappings that follow on, and parts one whose protection changes. */
static struct usage usage_of(const struct mappings *all, const struct file_mapping *mapping)
{
    struct usage usage = {0};
    for (const struct region *region = mappings_find(all, mapping->start);
         region && region < all->regions + all->count && region->start < mapping->end; region++) {
        if (!region->has_inode ||
            region->start - region->file_offset != mapping->start - mapping->file_offset)
            continue;
        uint64_t start = region->start > mapping->start ? region->start : mapping->start;
        uint64_t end = region->end < mapping->end ? region->end : mapping->end;
        double share = (double)(end - start) / (double)(region->end - region->start);
        usage.is_there = true;
        usage.is_writable |= region->is_writable;
        usage.resident += share * bytes_of(region, "\nRss:");
        usage.dirty += share * dirty_bytes(region);
    }
    return usage;
}

/* Eviction and writeback lower the kernel's figures, so the rises are summed. Returns this one. */
static int64_t add_rise(uint64_t *sum, uint64_t *last, uint64_t present, uint64_t limit)
{
    uint64_t rise = present > *last ? present - *last : 0, room = limit > *sum ? limit - *sum : 0;
    *last = present;
    *sum += rise = rise < room ? rise : room;
    return (int64_t)rise;
}

struct record mapped_record(const struct account *account, const struct file_mapping *mapping)
{
    struct record record = account_record(account, RECORD_MAPPED, account->pid, 0);
    record.mapped.file = mapping->file->id;
    record.mapped.path = mapping->file->name;
    record.mapped.flags = mapping->is_shared ? MAPPING_IS_SHARED : 0;
    return record;
}

static void take_usage(struct observer *observer, const struct account *account,
                       struct file_mapping *mapping, struct usage usage)
{
    struct record record = mapped_record(account, mapping);
    record.mapped.flags |= MAPPING_WAS_READ;
    record.mapped.touched = add_rise(&mapping->touched, &mapping->resident,
                                     (uint64_t)usage.resident, mapping->end - mapping->start);
    record.mapped.dirtied =
        add_rise(&mapping->dirtied, &mapping->dirty, (uint64_t)usage.dirty, mapping->touched);
    bool is_news = record.mapped.touched || record.mapped.dirtied || !mapping->read_at;
    /* Pages with no storage behind them are always dirty. */
    if (mapping->is_shared && usage.is_writable && mapping->file->is_in_memory)
        record.mapped.dirtied = UNKNOWN;
    if (is_news)
        journal_add(observer->journal, &record);
}

void mapped_files_read(struct observer *observer, struct account *account, pid_t tid, int64_t now)
{
    struct mappings all = mappings_read(tid, "smaps");
    for (size_t i = 0; i < account->mappings.count; i++) {
        struct file_mapping *mapping = &account->mappings.items[i];
        struct usage usage = usage_of(&all, mapping);
        if (usage.is_there && open_file_is_of_app(mapping->file)) {
            take_usage(observer, account, mapping, usage);
            mapping->read_at = now;
        }
    }
    mappings_release(&all);
}
