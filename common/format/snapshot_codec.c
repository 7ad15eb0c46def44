/* A snapshot is a run of flat msgpack arrays, each starting with its kind. */
#include <msgpack.h>

#include "common/base/memory.h"
#include "common/format/snapshot.h"
#include "common/format/value_list.h"

enum row_kind {
    ROW_PROCESS,
    ROW_MODULE,
    ROW_THREAD,
    ROW_FRAME, /* of the last thread */
    ROW_STATE, /* of the last frame */
    ROW_PIECE,
    ROW_END,
    ROW_QUEUE,
    ROW_SCRIPT_FRAME, /* of the last thread, after its native ones */
    ROW_ACTIVITY,
    ROW_MORE_STATE, /* the registers that ROW_STATE has no room for */
    ROW_KINDS,
};

enum {
    END_ROW_ROOM = 2048,
    FIRST_REGISTERS = 17,
    ROW_FIELDS_MAX = 3 + FIRST_REGISTERS,
};

/* The fields after the kind: n is a number, t a text, and ? a text or nil. */
static const char *const row_shapes[ROW_KINDS] = {
    [ROW_PROCESS] = "nnttnnnnnn",
    [ROW_MODULE] = "tt",
    [ROW_THREAD] = "n??n",
    [ROW_FRAME] = "nnnnn",
    [ROW_SCRIPT_FRAME] = "ttnn",
    [ROW_ACTIVITY] = "nnn??",
    [ROW_PIECE] = "nt",
    [ROW_STATE] = "nnnnnnnnnnnnnnnnnnnn",
    [ROW_MORE_STATE] = "nnnnnnnnnnnnnnnn",
    [ROW_END] = "?",
    [ROW_QUEUE] = "n?nnnnnnnnn",
};

static struct value number(uint64_t value)
{
    return (struct value){.is_number = true, .number = value};
}

static struct value string(const char *value)
{
    return (struct value){.text = text_of(value)};
}

static void put_row(msgpack_sbuffer *out, enum row_kind kind, const struct value *fields)
{
    msgpack_packer packer;
    msgpack_packer_init(&packer, out, msgpack_sbuffer_write);
    size_t count = strlen(row_shapes[kind]);
    msgpack_pack_array(&packer, count + 1);
    msgpack_pack_int(&packer, kind);
    for (const struct value *field = fields; field < fields + count; field++) {
        if (field->is_number) {
            msgpack_pack_int64(&packer, (int64_t)field->number);
        } else if (field->text.data) {
            msgpack_pack_bin(&packer, field->text.size);
            msgpack_pack_bin_body(&packer, field->text.data, field->text.size);
        } else {
            msgpack_pack_nil(&packer);
        }
    }
}

#define PUT_ROW(out, kind, ...) put_row(out, kind, (struct value[ROW_FIELDS_MAX]){__VA_ARGS__})

static void put_thread(msgpack_sbuffer *out, const struct thread_stack *thread)
{
    PUT_ROW(out, ROW_THREAD, number(thread->tid), string(thread->call), string(thread->file),
            number(thread->is_complete));
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct stack_frame *frame = &thread->frames[i];
        PUT_ROW(out, ROW_FRAME, number(frame->module), number(frame->offset),
                number(frame->omitted_callers), number(frame->is_signal),
                number(frame->is_interpreter));
        const struct unwind_state *state = frame->state;
        if (!state)
            continue;
        struct value fields[3 + DWARF_REGISTERS] = {number(state->cfa), number(state->bias),
                                                    number(state->registers.known)};
        for (int r = 0; r < DWARF_REGISTERS; r++)
            fields[3 + r] = number(state->registers.values[r]);
        put_row(out, ROW_STATE, fields);
        if (state->registers.known >> FIRST_REGISTERS)
            put_row(out, ROW_MORE_STATE, fields + ROW_FIELDS_MAX);
    }
    for (size_t i = 0; i < thread->script.count; i++) {
        const struct script_frame *frame = &thread->script.items[i];
        PUT_ROW(out, ROW_SCRIPT_FRAME, string(frame->function), string(frame->file),
                number(frame->line), number(frame->host));
    }
}

static void put_queue_entry(msgpack_sbuffer *out, const struct queue_entry *entry)
{
    PUT_ROW(out, ROW_QUEUE, number(entry->kind), string(entry->name), number(entry->module),
            number(entry->offset), number(entry->wait), number(entry->group), number(entry->peer),
            number(entry->tag), number(entry->bytes), number(entry->count), number(entry->order));
}

/* Keeps what was written since *kept if it fits, and otherwise takes it back. */
static bool keep_if_room(msgpack_sbuffer *out, size_t *kept)
{
    bool fits = out->size <= SNAPSHOT_SIZE_MAX - END_ROW_ROOM;
    *kept = out->size = fits ? out->size : *kept;
    return fits;
}

struct text snapshot_encode(const struct snapshot *snapshot)
{
    msgpack_sbuffer out = {0};
    PUT_ROW(&out, ROW_PROCESS, number(snapshot->rank), number(snapshot->pid),
            string(snapshot->host), string(snapshot->program), number(snapshot->state),
            number(snapshot->live_threads), number(snapshot->resident_bytes),
            number(snapshot->virtual_bytes), number(snapshot->cpu_ns), number(snapshot->age_ns));
    const struct process_activity *activity = &snapshot->activity;
    PUT_ROW(&out, ROW_ACTIVITY, number(activity->has_counts), number(activity->bytes_read),
            number(activity->bytes_written), string(activity->call), string(activity->file));
    size_t kept = out.size;
    bool fits = true;
    for (size_t i = 0; fits && i < snapshot->module_count; i++) {
        PUT_ROW(&out, ROW_MODULE, string(snapshot->modules[i].path),
                string(snapshot->modules[i].build_id));
        fits = keep_if_room(&out, &kept);
    }
    for (size_t i = 0; fits && i < snapshot->thread_count; i++) {
        put_thread(&out, &snapshot->threads[i]);
        fits = keep_if_room(&out, &kept);
    }
    for (size_t i = 0; fits && i < snapshot->queue_size; i++) {
        put_queue_entry(&out, &snapshot->queue[i]);
        fits = keep_if_room(&out, &kept);
    }
    for (size_t i = 0; fits && i < snapshot->piece_count; i++) {
        const struct memory_piece *piece = &snapshot->pieces[i];
        PUT_ROW(&out, ROW_PIECE, number(piece->address), {.text = {piece->bytes, piece->size}});
        fits = keep_if_room(&out, &kept);
    }
    struct value trouble = string(fits ? snapshot->trouble : SNAPSHOT_IS_CUT);
    if (trouble.text.size > END_ROW_ROOM / 2)
        trouble.text.size = END_ROW_ROOM / 2;
    PUT_ROW(&out, ROW_END, trouble);
    return (struct text){out.data, out.size};
}

static bool has_known_shape(const struct value_list *row)
{
    if (row->count < 1 || !row->values[0].is_number || row->values[0].number >= ROW_KINDS)
        return false;
    const char *shape = row_shapes[row->values[0].number];
    if (strlen(shape) != (size_t)row->count - 1)
        return false;
    for (const struct value *field = row->values + 1; *shape; shape++, field++)
        if (field->is_number != (*shape == 'n') || (*shape == 't' && !field->text.data))
            return false;
    return true;
}

static char *copy_field(const struct value *field)
{
    return field->text.data ? copy_bytes(field->text.data, field->text.size) : NULL;
}

static bool read_process(struct snapshot *snapshot, const struct value *fields)
{
    *snapshot = (struct snapshot){.rank = fields[0].number,
                                  .pid = fields[1].number,
                                  .host = copy_field(&fields[2]),
                                  .program = copy_field(&fields[3]),
                                  .state = fields[4].number,
                                  .live_threads = fields[5].number,
                                  .resident_bytes = fields[6].number,
                                  .virtual_bytes = fields[7].number,
                                  .cpu_ns = fields[8].number,
                                  .age_ns = fields[9].number};
    return fields[0].number <= INT32_MAX;
}

static bool read_module(struct snapshot *snapshot, const struct value *fields)
{
    char *id = copy_bytes(fields[1].text.data, fields[1].text.size);
    ARRAY_APPEND(snapshot->modules, snapshot->module_count,
                 (struct code_module){copy_field(&fields[0]), id});
    return !id[strspn(id, "0123456789abcdef")];
}

static bool read_thread(struct snapshot *snapshot, const struct value *fields)
{
    ARRAY_APPEND(snapshot->threads, snapshot->thread_count,
                 (struct thread_stack){.tid = fields[0].number,
                                       .call = copy_field(&fields[1]),
                                       .file = copy_field(&fields[2]),
                                       .is_complete = fields[3].number});
    return true;
}

static struct thread_stack *last_thread(struct snapshot *snapshot)
{
    return snapshot->thread_count ? &snapshot->threads[snapshot->thread_count - 1] : NULL;
}

static bool read_frame(struct snapshot *snapshot, const struct value *fields)
{
    struct thread_stack *thread = last_thread(snapshot);
    int64_t module = (int64_t)fields[0].number;
    if (!thread || thread->frame_count == SNAPSHOT_FRAMES_MAX || module < NO_MODULE ||
        module >= (int64_t)snapshot->module_count)
        return false;
    ARRAY_APPEND(thread->frames, thread->frame_count,
                 (struct stack_frame){module, fields[1].number, fields[2].number, fields[3].number,
                                      fields[4].number, NULL});
    return true;
}

static bool read_script_frame(struct snapshot *snapshot, const struct value *fields)
{
    struct thread_stack *thread = last_thread(snapshot);
    if (!thread || thread->script.count == SNAPSHOT_FRAMES_MAX ||
        fields[3].number >= thread->frame_count)
        return false;
    ARRAY_APPEND(thread->script.items, thread->script.count,
                 (struct script_frame){copy_field(&fields[0]), copy_field(&fields[1]),
                                       fields[2].number, fields[3].number});
    return true;
}

static bool read_activity(struct snapshot *snapshot, const struct value *fields)
{
    free(snapshot->activity.call);
    free(snapshot->activity.file);
    snapshot->activity =
        (struct process_activity){fields[0].number, fields[1].number, fields[2].number,
                                  copy_field(&fields[3]), copy_field(&fields[4])};
    return true;
}

static bool read_state(struct snapshot *snapshot, const struct value *fields)
{
    struct thread_stack *thread = last_thread(snapshot);
    if (!thread || !thread->frame_count || thread->frames[thread->frame_count - 1].state)
        return false;
    struct unwind_state *state = allocate(sizeof *state);
    thread->frames[thread->frame_count - 1].state = state;
    state->cfa = fields[0].number;
    state->bias = fields[1].number;
    state->registers.known = fields[2].number;
    for (int r = 0; r < FIRST_REGISTERS; r++)
        state->registers.values[r] = fields[3 + r].number;
    return true;
}

static bool read_more_state(struct snapshot *snapshot, const struct value *fields)
{
    struct thread_stack *thread = last_thread(snapshot);
    struct unwind_state *state =
        thread && thread->frame_count ? thread->frames[thread->frame_count - 1].state : NULL;
    for (int r = FIRST_REGISTERS; state && r < DWARF_REGISTERS; r++)
        state->registers.values[r] = fields[r - FIRST_REGISTERS].number;
    return state;
}

static bool read_piece(struct snapshot *snapshot, const struct value *fields)
{
    ARRAY_APPEND(
        snapshot->pieces, snapshot->piece_count,
        (struct memory_piece){fields[0].number, fields[1].text.size, copy_field(&fields[1])});
    return true;
}

static bool read_queue_entry(struct snapshot *snapshot, const struct value *fields)
{
    int64_t module = (int64_t)fields[2].number;
    if (fields[0].number >= QUEUE_KINDS || module < NO_MODULE ||
        module >= (int64_t)snapshot->module_count)
        return false;
    ARRAY_APPEND(snapshot->queue, snapshot->queue_size,
                 (struct queue_entry){fields[0].number, copy_field(&fields[1]), module,
                                      fields[3].number, fields[4].number, fields[5].number,
                                      fields[6].number, fields[7].number, fields[8].number,
                                      fields[9].number, fields[10].number});
    return true;
}

static bool read_end(struct snapshot *snapshot, const struct value *fields)
{
    snapshot->trouble = copy_field(&fields[0]);
    return true;
}

struct snapshot *snapshot_decode(struct text bytes)
{
    static bool (*const readers[ROW_KINDS])(struct snapshot *, const struct value *) = {
        [ROW_PROCESS] = read_process,   [ROW_MODULE] = read_module,
        [ROW_THREAD] = read_thread,     [ROW_FRAME] = read_frame,
        [ROW_STATE] = read_state,       [ROW_MORE_STATE] = read_more_state,
        [ROW_PIECE] = read_piece,       [ROW_END] = read_end,
        [ROW_QUEUE] = read_queue_entry, [ROW_SCRIPT_FRAME] = read_script_frame,
        [ROW_ACTIVITY] = read_activity};
    struct snapshot *snapshot = allocate(sizeof *snapshot);
    struct value_list row;
    for (size_t at = 0; bytes.size <= SNAPSHOT_SIZE_MAX && at < bytes.size;) {
        bool is_first = at == 0;
        if (!value_list_parse(&row, bytes.data, bytes.size, &at) || !has_known_shape(&row))
            break;
        enum row_kind kind = row.values[0].number;
        if (is_first != (kind == ROW_PROCESS) || (at == bytes.size) != (kind == ROW_END) ||
            !readers[kind](snapshot, row.values + 1))
            break;
        if (kind == ROW_END)
            return snapshot;
    }
    snapshot_destroy(snapshot);
    return NULL;
}
