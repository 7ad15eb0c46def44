#include "tracer/events/observer.h"

#include <errno.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/format/path_class.h"
#include "tracer/events/arguments.h"
#include "tracer/events/effects.h"
#include "tracer/inspect/descriptors.h"
#include "tracer/shared/unused_fd.h"

struct observer *observer_create(const struct stop_policy *policy, struct pattern *path_filter,
                                 bool sockets, struct journal *journal)
{
    struct observer *observer = allocate(sizeof *observer);
    observer->policy = policy;
    observer->path_filter = path_filter;
    observer->sockets = sockets;
    observer->journal = observer->blind_spots.journal = observer->catalog.journal = journal;
    mapped_files_begin(observer);
    for (int number = 0; number < SYSCALL_LIMIT; number++) {
        const struct syscall *row = syscall_row(number);
        int end = syscall_find_argument(row, ARG_NONE, 0);
        observer->plans[number] = (struct call_plan){
            .row = row,
            .observed = stop_policy_observes(policy, number),
            .selected = policy->logged.selected[number],
            .is_plain_transfer = policy->logged.selected[number] &&
                                 (row->role == ROLE_READ || row->role == ROLE_WRITE) &&
                                 row->arguments[1] == ARG_BUFFER,
            .argument_count = end < 0 ? CALL_ARGUMENTS : end,
            .fd_index = syscall_find_argument(row, ARG_FD, 0),
            .path_index = syscall_find_argument(row, ARG_PATH, 0),
            .position_index = syscall_find_argument(row, ARG_POSITION, 0),
        };
    }
    return observer;
}

void observer_destroy(struct observer *observer)
{
    if (!observer)
        return;
    urings_release(&observer->urings);
    request_queue_clear(&observer->requests);
    blind_spots_release(&observer->blind_spots);
    catalog_release(&observer->catalog);
    free(observer);
}

void observer_report_loss(struct observer *observer)
{
    struct record record = {.kind = RECORD_GAP};
    record.gap.calls = observer->lost_calls;
    record.gap.cause = text_of("the tracer ran out of memory, and stopped recording");
    if (observer->lost_calls > 0)
        journal_add(observer->journal, &record);
    observer->lost_calls -= observer->lost_calls > 0 ? record.gap.calls : 0;
}

void observer_look_last(struct observer *observer, const struct actor *actor, int64_t now)
{
    urings_look_last(observer, actor, now);
    mapped_files_look_last(observer, actor, now);
}

void observer_forget_memory(struct observer *observer, struct account *account)
{
    aio_forget_process(observer, account);
    urings_forget_process(observer, account);
    mapped_files_forget(observer, account);
    account->code_version++;
}

void observer_count(struct observer *observer, struct account *account, int number, int64_t count)
{
    if (observer->policy->count_uncaptured)
        account_add_uncaptured(account, number, count);
}

struct open_file *observer_find_file(struct observer *observer, struct actor *actor, int fd)
{
    struct open_file *file = open_file_retain(fd_table_get(actor->files, fd));
    if (!actor->raw.stopped || fd < 0)
        return file;
    if (!file) {
        observer->hints_are_stale |= fd_table_confirm_suspect(actor->files, fd);
        file = descriptor_describe(actor->tid, fd);
        actor_move_into_root(actor, file);
        if (!fd_table_is_closing(actor->files))
            fd_table_install(actor->files, fd, file);
    }
    if (file && !file->is_probed && observer_wants_file(observer, file))
        catalog_add_found(&observer->catalog, actor, file, fd);
    fd_table_publish_hint(actor->files, fd);
    return file;
}

void observer_forget_files(struct observer *observer, struct actor *actor)
{
    for (int fd = 0; fd < fd_table_limit(actor->files); fd++) {
        struct open_file *file = fd_table_get(actor->files, fd);
        if (file && !file->is_stdout) {
            file->foreign = true;
            fd_table_install(actor->files, fd, NULL);
        }
    }
    observer->hints_are_stale = true;
}

static bool path_is_wanted(const struct observer *observer, struct open_file *file)
{
    if (!observer->path_filter)
        return true;
    if (file && !file->path_verdict)
        file->path_verdict = pattern_matches(observer->path_filter, file->name) ? 1 : -1;
    return file && file->path_verdict > 0;
}

bool observer_wants_file(const struct observer *observer, struct open_file *file)
{
    return (!file || file->kind != FILE_TRAFFIC || observer->sockets) &&
           path_is_wanted(observer, file);
}

bool open_file_is_of_app(struct open_file *file)
{
    if (file && !file->app_verdict)
        file->app_verdict = path_class_of(NULL, file->name) == PATH_APP ? 1 : -1;
    return file && file->app_verdict > 0;
}

static bool is_wanted(const struct observer *observer, struct actor *actor,
                      const struct call_plan *plan)
{
    const struct call *call = &actor->call;
    const struct call_record *record = &call->entries[0].record.call;
    if (plan->path_index >= 0 && record->fd < 0)
        return !observer->path_filter || pattern_matches(observer->path_filter, record->path) ||
               arguments_second_path_matches(actor, plan, observer->path_filter);
    int subject = plan->path_index >= 0 ? plan->path_index - 1 : plan->fd_index;
    struct open_file *file = subject >= 0 ? call->files[subject] : NULL;
    if (plan->row->traits & TRAIT_SOCKET)
        return path_is_wanted(observer, file);
    if (observer_wants_file(observer, file))
        return true;
    return plan->row->role == ROLE_COPY &&
           observer_wants_file(observer,
                               call->files[syscall_find_argument(plan->row, ARG_FD, subject + 1)]);
}

static bool is_selected(const struct observer *observer, const struct actor *actor)
{
    return observer->plans[actor->request ? SYSCALL_io_uring_enter : actor->raw.number].selected;
}

static void count_unlogged(struct observer *observer, struct actor *actor, int64_t count)
{
    if (!actor->request)
        observer_count(observer, actor->account, actor->raw.number, count);
}

void observer_enter(struct observer *observer, struct actor *actor)
{
    const struct call_plan *plan = &observer->plans[actor->raw.number];
    struct call *call = &actor->call;
    call->is_open = true;
    call->side_count = call->entry_count = 0;
    if ((call->is_lost = observer->has_given_up)) {
        observer->lost_calls += is_selected(observer, actor);
        return;
    }
    call->entry_count = 1;
    if (actor->raw.stopped && !(actor->directory->file && actor->directory->file->name.data))
        actor_relearn_directory(actor);
    arguments_decode(observer, actor, plan);
    call->is_logged = is_selected(observer, actor) && is_wanted(observer, actor, plan);

    const struct role_effects *effects = &role_effects[plan->row->role];
    if (effects->enter && !(actor->request && actor->request->waits_turn))
        effects->enter(observer, actor);
    if (!call->is_logged) {
        call->entry_count = 0;
        count_unlogged(observer, actor, 1);
    }
    for (int i = 0; i < call->entry_count; i++)
        journal_open(observer->journal, &call->entries[i]);
}

static void release_call(struct actor *actor)
{
    struct call *call = &actor->call;
    for (; call->retained; call->retained &= call->retained - 1)
        open_file_release(call->files[__builtin_ctz(call->retained)]);
    if (actor->raw.copied)
        raw_call_release_copies(&actor->raw);
    call->is_open = false;
}

static void finish_request(struct actor *actor, struct record *record)
{
    const struct request_role *role = actor->request;
    int64_t latency = record->call.latency = latency_of(record->time, role->seen_at);
    record->call.duration = role->submission_ns;
    if (latency && (role->submission_ns == UNKNOWN || role->submission_ns > latency))
        record->call.duration = latency;
    /* It may have been opened by an earlier request of its chain. */
    if (!record->call.file && record->call.fd >= 0 && actor->call.retained == 1)
        record->call.file = open_file_id(actor->call.files[0]);
}

static void close_entries(struct observer *observer, struct actor *actor)
{
    struct call *call = &actor->call;
    for (int i = 0; i < call->entry_count; i++) {
        if (actor->request)
            finish_request(actor, &call->entries[i].record);
        account_add_logged(actor->account, &call->entries[i].record.call);
        journal_close(observer->journal, &call->entries[i]);
    }
    release_call(actor);
}

void observer_exit(struct observer *observer, struct actor *actor)
{
    const struct raw_call *raw = &actor->raw;
    const struct call_plan *plan = &observer->plans[raw->number];
    struct call *call = &actor->call;
    if (call->is_lost) {
        release_call(actor);
        return;
    }
    int64_t start = call->entries[0].record.time;
    for (int i = 0; i < call->entry_count; i++) {
        call->entries[i].record.call.result = raw->result;
        call->entries[i].record.call.duration = raw->end > start ? raw->end - start : 0;
    }
    if (plan->path_index >= 0)
        names_leave(observer, actor, plan);
    const struct role_effects *effects = &role_effects[plan->row->role];
    if (effects->leave)
        effects->leave(observer, actor, CALL_RETURNED);
    else
        arguments_add_outputs(actor, plan);
    /* The recorder took a descriptor for known that is not: two threads raced to close it. */
    if (!raw->stopped && plan->fd_index >= 0 && !call->files[plan->fd_index] && raw->result >= 0 &&
        !argument_fd_is_unused(plan->row->role, raw->arguments) && !actor->request)
        observer->hints_are_stale = true;
    close_entries(observer, actor);
}

void observer_abandon(struct observer *observer, struct actor *actor)
{
    const struct role_effects *effects = &role_effects[syscall_row(actor->raw.number)->role];
    actor->raw.result = UNKNOWN;
    if (effects->leave && !actor->call.is_lost)
        effects->leave(observer, actor, CALL_ABANDONED);
    close_entries(observer, actor);
}

void observer_withdraw(struct observer *observer, struct actor *actor)
{
    const struct role_effects *effects = &role_effects[syscall_row(actor->raw.number)->role];
    struct call *call = &actor->call;
    if (call->is_lost) {
        observer->lost_calls -= is_selected(observer, actor);
        release_call(actor);
        return;
    }
    actor->raw.result = -EINTR;
    if (effects->leave)
        effects->leave(observer, actor, CALL_NEVER_RAN);
    for (int i = 0; i < call->entry_count; i++)
        journal_withdraw(observer->journal, &call->entries[i]);
    if (!call->is_logged)
        count_unlogged(observer, actor, -1);
    release_call(actor);
}
