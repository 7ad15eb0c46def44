/* The offsets and sizes of reads, writes and copies. */

#include "tracer/events/effects.h"
#include "tracer/events/output_copy.h"
#include "tracer/inspect/descriptors.h"

enum {
    WRITE_APPENDS = 0x10,         /* RWF_APPEND */
    WRITE_DOES_NOT_APPEND = 0x20, /* RWF_NOAPPEND */
    FILE_POSITION = -1,           /* in place of an offset */
};

static int64_t position_in(struct text part)
{
    return part.size == sizeof(int64_t) ? *(const int64_t *)part.data : UNKNOWN;
}

static void begin_side(struct actor *actor, int fd_index, enum transfer transfer, int64_t offset)
{
    struct call *call = &actor->call;
    struct call_record *record = &call->entries[call->side_count].record.call;
    struct side *side = &call->sides[call->side_count++];
    struct open_file *file = call->files[fd_index];
    uint64_t flags =
        syscall_row(actor->raw.number)->arguments[5] == ARG_RW_FLAGS ? actor->raw.arguments[5] : 0;
    side->fd_index = fd_index;
    side->uses_position = offset == FILE_POSITION && file;
    side->appends = transfer == TRANSFER_WRITE && !(flags & WRITE_DOES_NOT_APPEND) &&
                    ((flags & WRITE_APPENDS) || (file && file->appends));
    side->position_before =
        fd_index ? position_in(actor->raw.request) : actor->raw.positions.before;
    if (side->uses_position) {
        offset = open_file_begin_move(file);
        if (actor->raw.stopped && open_file_hint(file) == HINT_ASK_AROUND)
            side->position_before =
                descriptor_position(actor->tid, (int)actor->raw.arguments[fd_index]);
    }
    record->transfer = transfer;
    record->offset = offset < 0 || side->appends ? UNKNOWN : offset;
}

static void store_position_argument(const struct call_plan *plan, struct actor *actor)
{
    struct call_record *record = &actor->call.entries[0].record.call;
    uint64_t offset = record->offset == UNKNOWN ? 0 : record->offset;
    if (plan->position_index >= 0)
        record->arguments[plan->position_index] =
            (int64_t)(actor->raw.arguments[plan->position_index] - offset);
}

void transfer_enter(struct observer *observer, struct actor *actor)
{
    const struct raw_call *raw = &actor->raw;
    const struct call_plan *plan = &observer->plans[raw->number];
    const struct open_file *file = actor->call.files[0];
    bool reads = plan->row->role == ROLE_READ ||
                 (raw->number == SYSCALL_vmsplice && file && file->read_only);
    int64_t offset = FILE_POSITION;
    if (plan->position_index >= 0)
        offset = (int64_t)raw->arguments[plan->position_index];
    begin_side(actor, 0, reads ? TRANSFER_READ : TRANSFER_WRITE, offset);
    store_position_argument(plan, actor);
}

/* Each descriptor of a copy may be followed by a pointer to its offset. */
static int64_t copy_offset(const struct raw_call *raw, int fd_index)
{
    int index = fd_index + 1;
    if (syscall_row(raw->number)->arguments[index] != ARG_OFFSET_POINTER || !raw->arguments[index])
        return FILE_POSITION;
    return raw->memory[index].data ? *(const int64_t *)raw->memory[index].data : UNKNOWN;
}

void copy_enter(struct observer *observer, struct actor *actor)
{
    struct call *call = &actor->call;
    const struct raw_call *raw = &actor->raw;
    const struct syscall *row = observer->plans[raw->number].row;
    int second = syscall_find_argument(row, ARG_FD, 1);
    int source = row->traits & TRAIT_TARGET_FIRST ? second : 0;
    const int fd_indexes[] = {source, second - source};
    call->entries[0].record.call.texts[0] = call->entries[0].record.call.path;
    call->entries[1].record = call->entries[0].record;
    call->entries[1].record.call.flags = actor->call_flags | CALL_CONTINUES;
    call->entry_count = 2;
    for (int i = 0; i < 2; i++) {
        struct call_record *record = &call->entries[i].record.call;
        int index = fd_indexes[i];
        record->fd = record->arguments[index] < 0 ? -1 : record->arguments[index];
        record->path = record->texts[index];
        record->file = open_file_id(call->files[index]);
        begin_side(actor, index, i == 0 ? TRANSFER_READ : TRANSFER_WRITE, copy_offset(raw, index));
    }
}

static struct asked_positions ask_positions(const struct actor *actor, const struct side *side)
{
    struct asked_positions asked = {side->position_before, UNKNOWN};
    if (!actor->raw.stopped)
        asked.after = side->fd_index ? position_in(actor->raw.outcome) : actor->raw.positions.after;
    else if (side->appends || open_file_hint(actor->call.files[side->fd_index]) >= HINT_ASK_ONCE)
        asked.after = descriptor_position(actor->tid, (int)actor->raw.arguments[side->fd_index]);
    return asked;
}

static void end_side(struct observer *observer, struct actor *actor, int index,
                     enum call_ending ending)
{
    const struct side *side = &actor->call.sides[index];
    struct call_record *record = &actor->call.entries[index].record.call;
    struct open_file *file = actor->call.files[side->fd_index];
    if (ending != CALL_ABANDONED)
        record->bytes = actor->raw.result > 0 ? actor->raw.result : 0;
    if (actor->raw.stopped && actor->raw.result > 0 && actor->call.side_count == 2 &&
        copy_offset(&actor->raw, side->fd_index) >= 0 && !side->appends)
        record->offset = copy_offset(&actor->raw, side->fd_index);
    if (!side->uses_position)
        return;
    if (file->kind == FILE_UNTRIED && ending == CALL_RETURNED &&
        actor->raw.number == SYSCALL_copy_file_range && actor->raw.result >= 0)
        file->kind = FILE_SEEKABLE;
    if (ending == CALL_RETURNED)
        record->offset =
            open_file_end_transfer(file, record->bytes, side->appends, ask_positions(actor, side));
    else if (ending == CALL_NEVER_RAN)
        open_file_end_seek(file, actor->raw.result);
    else
        open_file_abandon_move(file);
    if (actor->raw.stopped)
        fd_table_publish_hint(actor->files, (int)record->fd);
    if (file->position == UNKNOWN && file->movers == 0 && open_file_hint(file) == HINT_ASK_ONCE)
        observer->hints_are_stale = true;
}

void transfer_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    const struct call *call = &actor->call;
    for (int i = 0; i < call->side_count; i++)
        end_side(observer, actor, i, ending);
    store_position_argument(&observer->plans[actor->raw.number], actor);

    int last = call->side_count - 1;
    const struct open_file *file = call->files[call->sides[last].fd_index];
    if (file && file->is_stdout && actor->raw.result > 0 &&
        call->entries[last].record.call.transfer == TRANSFER_WRITE)
        output_copy(observer, actor);
}

void seek_enter(struct observer *observer, struct actor *actor)
{
    (void)observer;
    if (actor->call.files[0])
        open_file_begin_move(actor->call.files[0]);
}

void seek_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    struct open_file *file = actor->call.files[0];
    if (!file)
        return;
    if (ending == CALL_ABANDONED)
        open_file_abandon_move(file);
    else
        open_file_end_seek(file, actor->raw.result);
    if (file->position == UNKNOWN && file->movers == 0)
        observer->hints_are_stale = true;
}
