/* The prologue says how large the frame is at least. From there up, each word is tried as the
 * register's value. Unwritten locals still hold the frames of calls that have ended, so a return
 * address alone proves nothing: its call must lead to this function. */
#include "tracer/stacks/caller_search.h"

#include <stdlib.h>

#include "common/base/memory.h"

enum {
    SEARCH_BYTES_MAX = 64 << 20,
    PUSHED_ARGUMENTS_MAX = 128,
    BODY_SIZE_MAX = 64 * 1024,
    ROWS_MAX = 256,
    PROLOGUE_SIZE = 96,
    JUMP_SIZE = 16,
    JUMPS_MAX = 3,
    TRIAL_FRAMES_MAX = 4096,
};

struct search {
    struct address_space *space;
    uint64_t entry;      /* of the function, or 0 */
    uint64_t frame_size; /* at least */
    uint64_t body_start, body_end;
};

/* Walks the function's rows of rules backwards. An epilogue's row is followed by one that uses
 * `base` again; the entry's is the first with a bare return address that is not. */
static void read_prologue(struct search *search, uint64_t address, int base)
{
    uint64_t bias = address_space_module(search->space, address)->bias;
    bool next_uses_base = true;
    for (int row = 0; row < ROWS_MAX && !search->entry; row++) {
        Dwarf_Frame *rules = unwind_rules(search->space, address);
        if (!rules)
            return;
        Dwarf_Addr start, end;
        Dwarf_Op *cfa;
        size_t count;
        dwarf_frame_info(rules, &start, &end, NULL);
        int own_base = unwind_base_register(rules);
        if (row == 0)
            search->body_end = end + bias;
        if (own_base == base)
            search->body_start = start + bias;
        if (own_base == STACK_POINTER && !next_uses_base &&
            dwarf_frame_cfa(rules, &cfa, &count) == 0 && cfa->number2 == PUSHED_BY_CALL)
            search->entry = start + bias;
        next_uses_base = own_base == base;
        address = start + bias - 1;
        free(rules);
    }
    uint8_t code[PROLOGUE_SIZE];
    if (search->entry && address_space_read(search->space, search->body_start, code, sizeof code))
        search->frame_size = code_stack_growth(code, sizeof code);
}

static bool has_fixed_frame(const struct search *search)
{
    if (!search->entry)
        return false;
    size_t size = search->body_end - search->body_start;
    size = size < BODY_SIZE_MAX ? size : BODY_SIZE_MAX;
    uint8_t *code = allocate(size);
    bool is_fixed = address_space_read(search->space, search->body_start, code, size) &&
                    !code_stack_varies(code, size);
    free(code);
    return is_fixed;
}

static bool leads_to_entry(const struct search *search, struct branch branch)
{
    for (int jumps = 0; jumps < JUMPS_MAX; jumps++) {
        uint64_t target = branch.target;
        uint8_t code[JUMP_SIZE];
        if (branch.kind == BRANCH_THROUGH_SLOT)
            address_space_read(search->space, branch.target, &target, sizeof target);
        if (!target || !address_space_read(search->space, target, code, sizeof code))
            return false;
        if (target == search->entry)
            return true;
        branch = code_leading_jump(code, sizeof code, target);
    }
    return false;
}

static struct branch call_of(const struct search *search, const struct unwind_cursor *caller)
{
    return unwind_call_before(search->space, caller->frame.registers.values[PROGRAM_COUNTER]);
}

/* Old frames, too, lead to the end of the stack, but by way of the frame that we look for. */
static bool reaches_end(const struct search *search, struct unwind_cursor cursor, bool may_recur)
{
    for (int depth = 0; depth < TRIAL_FRAMES_MAX; depth++) {
        uint64_t address = unwind_address(&cursor);
        bool recurs = (address >= search->body_start && address < search->body_end) ||
                      leads_to_entry(search, call_of(search, &cursor));
        if (recurs && !may_recur)
            return false;
        Dwarf_Frame *rules = unwind_rules(search->space, address);
        struct unwind_cursor caller;
        enum unwind_step step = unwind_step(search->space, rules, &cursor, &caller);
        free(rules);
        /* A return address of zero ends a walk too, but here it is an overwritten frame's. */
        if (step == UNWIND_AT_END)
            return !register_is_known(&caller.frame.registers, PROGRAM_COUNTER);
        if (step != UNWIND_MOVED)
            return step != UNWIND_LOST;
        cursor = caller;
    }
    return true;
}

/* `is_expected`: the prologue points here, so a tail call or a signal may have brought us. */
static bool may_be_caller(const struct search *search, const struct unwind_cursor *caller,
                          bool is_expected, bool is_near)
{
    struct branch call = call_of(search, caller);
    if (call.kind == BRANCH_NONE ? !is_expected : call.kind != BRANCH_COMPUTED && !is_near)
        return false;
    return address_space_module(search->space, unwind_address(caller)) &&
           reaches_end(search, *caller, is_expected);
}

enum frame_finding caller_search(struct address_space *space, Dwarf_Frame *rules,
                                 struct unwind_cursor *cursor)
{
    int base = unwind_base_register(rules);
    struct search search = {.space = space};
    read_prologue(&search, unwind_address(cursor), base);
    bool is_fixed = has_fixed_frame(&search);
    uint64_t first = cursor->frame.registers.values[STACK_POINTER] + search.frame_size;
    const struct region *stack = address_space_region(space, first);
    for (uint64_t value = first; stack && value < stack->end && value - first < SEARCH_BYTES_MAX;
         value += WORD_SIZE) {
        /* Nearly every word fails this: a frame pointer has a return address just above it. */
        uint64_t above;
        if (base == FRAME_POINTER &&
            !(address_space_read(space, value + WORD_SIZE, &above, sizeof above) &&
              address_space_module(space, plain_return_address(above))))
            continue;
        struct unwind_cursor trial = *cursor, caller;
        register_set(&trial.frame.registers, base, value);
        if (unwind_step(space, rules, &trial, &caller) != UNWIND_MOVED)
            continue;
        bool is_expected = is_fixed && value == first;
        bool is_near = is_fixed && value - first <= PUSHED_ARGUMENTS_MAX;
        bool is_proven = leads_to_entry(&search, call_of(&search, &caller));
        if (!is_proven && !may_be_caller(&search, &caller, is_expected, is_near))
            continue;
        /* An ended call through a pointer looks just like the one that we are in. */
        if (!is_proven && !is_near)
            return FRAME_NOT_FOUND;
        *cursor = trial;
        return is_expected ? FRAME_CERTAIN : FRAME_LIKELY;
    }
    return FRAME_NOT_FOUND;
}
