#include "tracer/sampling/io_sampler.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/elf/kept_module.h"
#include "common/format/library_call.h"
#include "common/format/path_class.h"
#include "tracer/arch/unwinding.h"
#include "tracer/sampling/io_stack.h"
#include "tracer/sampling/sample_rate.h"

enum {
    READERS = 8,
    STOP_COST_NS = 10000,
    SITES_MAX = 20000,
};

struct io_sampler {
    const struct traced_rank *rank;
    struct sample_rate rate;
    struct int_map sites;   /* the ids that have been announced, by a hash of what they stand for */
    struct int_map modules; /* those that have a site, by a hash of their path and build */
    struct kept_reader {
        struct stack_reader *reader;
        int64_t process;
        uint64_t code_version;
    } readers[READERS];
};

struct io_sampler *io_sampler_create(const struct traced_rank *rank)
{
    struct io_sampler *sampler = allocate(sizeof *sampler);
    sampler->rank = rank;
    sampler->rate = sample_rate_begin(rank->identity.rank.number, monotonic_ns());
    return sampler;
}

void io_sampler_destroy(struct io_sampler *sampler)
{
    if (!sampler)
        return;
    for (int i = 0; i < READERS; i++)
        stack_reader_destroy(sampler->readers[i].reader);
    int_map_clear(&sampler->sites, NULL);
    int_map_clear(&sampler->modules, NULL);
    free(sampler);
}

static void read_stack(struct io_sampler *sampler, const struct actor *actor,
                       const struct registers *registers, struct io_stack *stack)
{
    const struct account *account = actor->account;
    struct kept_reader *kept = &sampler->readers[account->number % READERS];
    struct dwarf_registers start = dwarf_registers_of(registers);
    bool is_current =
        kept->process == account->number && kept->code_version == account->code_version;
    bool sees_new_code = sampler->rank->observer->plans[SYSCALL_mmap].selected;
    if (is_current && (stack_reader_read(kept->reader, actor->tid, start, stack) || sees_new_code))
        return;
    stack_reader_destroy(kept->reader);
    *kept = (struct kept_reader){stack_reader_create(account->pid), account->number,
                                 account->code_version};
    stack_reader_read(kept->reader, actor->tid, start, stack);
}

static int64_t enter_site(struct io_sampler *sampler, const struct actor *actor,
                          struct io_frame frame, int64_t caller, unsigned traits)
{
    const struct code_module *module = frame.module;
    uint64_t module_key = code_module_hash(module);
    uint64_t key = hash_number(hash_number(hash_number(module_key, caller), traits), frame.offset);
    intptr_t id = (intptr_t)int_map_get(&sampler->sites, key);
    if (id || sampler->sites.count == SITES_MAX)
        return id;
    id = -(intptr_t)sampler->sites.count - 1;
    int_map_put(&sampler->sites, key, (void *)id);
    struct record record = account_record(actor->account, RECORD_SITE, actor->tid, 0);
    record.site.id = id;
    record.site.traits = SITE_OF_IO | traits;
    record.site.caller = caller;
    record.site.module = text_of(module->path);
    record.site.build_id = text_of(module->build_id);
    record.site.offset = (int64_t)frame.offset;
    journal_add(sampler->rank->observer->journal, &record);
    if (!(frame.offset & SCRIPT_LINE_MARK) && !int_map_get(&sampler->modules, module_key)) {
        int_map_put(&sampler->modules, module_key, (void *)id);
        kept_module_save(sampler->rank->run_directory, actor->tid, module);
    }
    return id;
}

static void record_sample(struct io_sampler *sampler, const struct actor *actor,
                          const struct registers *registers, struct record *record)
{
    struct io_stack stack;
    read_stack(sampler, actor, registers, &stack);
    for (size_t i = stack.count; i-- > 0;)
        record->sample.site =
            enter_site(sampler, actor, stack.frames[i], record->sample.site, i ? 0 : stack.traits);
    journal_add(sampler->rank->observer->journal, record);
}

static bool submits_requests(const struct call_plan *plan)
{
    return plan->row->role == ROLE_AIO_SUBMIT || plan->row->role == ROLE_URING_ENTER;
}

/* A copy counts for the side that is the app's. Returns NULL if none is. */
static const struct call_record *side_of_app(const struct call_plan *plan, struct actor *actor)
{
    struct call *call = &actor->call;
    for (int i = call->entry_count - 1; i >= 0; i--) {
        const struct call_record *record = &call->entries[i].record.call;
        int index = plan->row->role == ROLE_COPY ? call->sides[i].fd_index : 0;
        if (record->fd < 0 ? path_class_of(NULL, record->path) == PATH_APP
                           : open_file_is_of_app(call->files[index]))
            return record;
        if (record->fd >= 0 && plan->row->role != ROLE_CLOSE)
            fd_table_publish_hint(actor->files, (int)record->fd);
    }
    return NULL;
}

static bool is_plainly_set_apart(const struct call_plan *plan, const struct call *call)
{
    const struct call_record *record = &call->entries[0].record.call;
    if (submits_requests(plan) || plan->row->role == ROLE_COPY)
        return false;
    return (record->fd >= 0 && call->files[0] && call->files[0]->app_verdict < 0) ||
           path_is_plainly_of_system(record->path.data, record->path.size);
}

static void take_sample(struct io_sampler *sampler, struct actor *actor,
                        const struct registers *registers, struct record *record, double weight)
{
    const struct call_plan *plan = &sampler->rank->observer->plans[actor->raw.number];
    const struct call_record *call = submits_requests(plan) ? NULL : side_of_app(plan, actor);
    struct sample_rate *rate = &sampler->rate;
    if (!call && !submits_requests(plan)) {
        rate->other_calls += weight;
        return;
    }
    rate->calls += weight;
    rate->bytes += weight * (double)record->sample.bytes;
    rate->time_ns += weight * (double)record->sample.duration;
    record->sample.weight = (int64_t)(weight * SAMPLE_WEIGHT_UNIT + 0.5);
    record->sample.file = call ? call->file : 0;
    record->sample.path = call ? call->path : (struct text){0};
    record_sample(sampler, actor, registers, record);
}

static struct sample_meter *meter_of(struct thread *thread)
{
    return thread->fast.reader ? &thread->fast.reader->ring->meter : &thread->actor.meter;
}

void io_sampler_greet(struct io_sampler *sampler, struct thread *thread)
{
    if (sampler)
        sample_rate_set(&sampler->rate, meter_of(thread), true);
}

void io_sampler_see_call(struct io_sampler *sampler, struct thread *thread,
                         const struct registers *registers)
{
    struct actor *actor = &thread->actor;
    const struct raw_call *raw = &actor->raw;
    if (!sampler || !sampler->rank->fast_path->rules[raw->number].is_sampled)
        return;
    const struct call_plan *plan = &sampler->rank->observer->plans[raw->number];
    struct sample_meter *meter = meter_of(thread);
    const struct ring_clock *clock = &sampler->rank->fast_path->feed.clock;
    if (sampler->rank->observer->has_given_up) {
        *meter = (struct sample_meter){0};
        return;
    }
    if (clock->uses_cycles && clock->ns_per_tick > 0)
        sampler->rate.ns_per_tick = clock->ns_per_tick;
    bool is_set_apart = !actor->call.is_logged || is_plainly_set_apart(plan, &actor->call);
    if (is_set_apart && !thread->fast.call_end)
        return;

    struct record record = account_record(actor->account, RECORD_SAMPLE, actor->tid, 0);
    record.sample.number = raw->number;
    record.sample.bytes = role_moves_data(plan->row->role) && raw->result > 0 ? raw->result : 0;
    record.sample.duration = raw->end - actor->call.entries[0].record.time;
    double weight =
        sample_rate_draw(&sampler->rate, meter, record.sample.bytes, record.sample.duration);
    if (weight == 0)
        return;
    int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (actor->call.is_logged)
        take_sample(sampler, actor, registers, &record, weight);
    else
        sampler->rate.other_calls += weight;
    sample_rate_charge(&sampler->rate, raw->end,
                       clock_ns(CLOCK_THREAD_CPUTIME_ID) - start + STOP_COST_NS);
    sample_rate_set(&sampler->rate, meter, false);
}
