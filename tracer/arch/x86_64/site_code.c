#include "tracer/arch/site_code.h"

#include <Zydis/Zydis.h>

#include "tracer/arch/recorder_entry.h"
#include "tracer/shared/ring.h"

enum {
    MOVE_TO_EAX = 0xb8,
    LONG_JUMP = 0xe9,
    SHORT_JUMP = 0xeb,
    RETURN = 0xc3,
    BREAKPOINT = 0xcc,
    LONG_JUMP_SIZE = 5,
    STUB_JUMP = 12,
    STUB_CALL = 24, /* the offset of the stub's own syscall instruction */
    STUB_RETURN = STUB_CALL + SYSCALL_INSTRUCTION_SIZE,
    CODE_PAGE = 4096,
    CODE_ALIGNMENT = 8,
};

/* lengths[i] is that of the instruction which is proved to start at offset i, or 0. */
struct boundaries {
    uint8_t lengths[CODE_WINDOW_SIZE];
};

static size_t instruction_length(const struct code_window *window, size_t at)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZyanStatus status = ZydisDecoderDecodeInstruction(&decoder, NULL, window->original + at,
                                                      window->size - at, &instruction);
    return ZYAN_SUCCESS(status) ? instruction.length : 0;
}

/* The site itself has run, so it is a boundary, and so is all that decodes on from it. Before it,
 * a true instruction starts within the window's first 15 bytes. So decode from each of those, keep
 * the readings that arrive at the site, and believe only the boundaries on which they all agree. */
static void find_boundaries(struct boundaries *found, const struct code_window *window)
{
    uint8_t lengths[CODE_WINDOW_SIZE] = {0};
    uint8_t readings_through[CODE_WINDOW_SIZE] = {0};
    int readings = 0;
    for (size_t start = 0; start < ZYDIS_MAX_INSTRUCTION_LENGTH && start <= window->site; start++) {
        size_t at = start;
        while (at < window->site && (lengths[at] || (lengths[at] = instruction_length(window, at))))
            at += lengths[at];
        if (at != window->site)
            continue;
        readings++;
        for (at = start; at < window->site; at += lengths[at])
            readings_through[at]++;
    }
    *found = (struct boundaries){0};
    for (size_t at = 0; readings > 0 && at < window->site; at++)
        found->lengths[at] = readings_through[at] == readings ? lengths[at] : 0;
    for (size_t at = window->site; at < window->size; at += found->lengths[at])
        if (!(found->lengths[at] = instruction_length(window, at)))
            break;
}

static void write_long_jump(uint8_t *bytes, uint64_t from, uint64_t to)
{
    int32_t distance = (int32_t)(to - (from + LONG_JUMP_SIZE));
    bytes[0] = LONG_JUMP;
    memcpy(bytes + 1, &distance, sizeof distance);
}

static bool begin_edit(struct code_edit *edit, const struct code_window *window, size_t at,
                       size_t size)
{
    /* One page holds all of a site's edits, so that the kernel can only drop them together. */
    uint64_t address = window->address + at;
    uint64_t page = (window->address + window->site) / CODE_PAGE;
    if (address / CODE_PAGE != page || (address + size - 1) / CODE_PAGE != page ||
        memcmp(window->original + at, window->present + at, size) != 0)
        return false;
    *edit = (struct code_edit){.address = address, .size = size};
    memcpy(edit->before, window->original + at, size);
    return true;
}

static bool replace_number_load(struct site_code *code, const struct code_window *window,
                                const struct boundaries *boundaries, int32_t number)
{
    size_t at = window->site - LONG_JUMP_SIZE;
    if (window->site < LONG_JUMP_SIZE || boundaries->lengths[at] != LONG_JUMP_SIZE ||
        window->original[at] != MOVE_TO_EAX ||
        memcmp(window->original + at + 1, &number, sizeof number) != 0 ||
        !begin_edit(&code->jump, window, at, LONG_JUMP_SIZE))
        return false;
    write_long_jump(code->jump.after, code->jump.address, code->stub_address);
    memcpy(code->stub, code->jump.before, LONG_JUMP_SIZE);
    code->fixed_number = number;
    return true;
}

static bool ends_with(const uint8_t *instruction, size_t length, const char *tail, size_t size)
{
    for (size_t i = 0; i + size < length; i++)
        if (instruction[i] != 0x66 && instruction[i] != 0x2e) /* the prefixes that pad a nop */
            return false;
    return length >= size && memcmp(instruction + length - size, tail, size) == 0;
}

static bool follows_a_dead_end(const struct code_window *window,
                               const struct boundaries *boundaries, size_t at)
{
    static const struct {
        uint8_t opcode, length;
    } ends[] = {{RETURN, 1}, {SHORT_JUMP, 2}, {LONG_JUMP, LONG_JUMP_SIZE}};
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++)
        if (at >= ends[i].length && boundaries->lengths[at - ends[i].length] == ends[i].length &&
            window->original[at - ends[i].length] == ends[i].opcode)
            return true;
    return false;
}

/* How many bytes from *at a relay may take, the last five being its jump; 0 if none. */
static size_t room_for_relay(const struct code_window *window, const struct boundaries *boundaries,
                             size_t *at)
{
    const uint8_t *instruction = window->original + *at;
    size_t length = boundaries->lengths[*at];
    /* The jump becomes this nop's unused index and displacement, so it stays one nop. */
    if (ends_with(instruction, length, "\x0f\x1f\x84\0\0\0\0\0", 8)) {
        *at += length - LONG_JUMP_SIZE;
        return LONG_JUMP_SIZE;
    }
    /* Here a short jump over the long one does the nop's work. */
    if (length == 7 && ends_with(instruction, length, "\x0f\x1f\x80\0\0\0\0", 7))
        return 7;
    /* A shorter one must never run: it only aligns what follows. */
    if (ends_with(instruction, length, "\x0f\x1f\x44\0\0", LONG_JUMP_SIZE) &&
        (window->address + *at + length) % CODE_ALIGNMENT == 0 &&
        follows_a_dead_end(window, boundaries, *at))
        return LONG_JUMP_SIZE;
    /* Filler between functions. Its first byte may be a trap that is meant to run. */
    for (size_t i = 0; i <= LONG_JUMP_SIZE; i++)
        if (*at + i >= window->size || !boundaries->lengths[*at + i] ||
            instruction[i] != BREAKPOINT)
            return 0;
    *at += 1;
    return LONG_JUMP_SIZE;
}

static bool replace_call(struct site_code *code, const struct code_window *window,
                         const struct boundaries *boundaries)
{
    if (!begin_edit(&code->jump, window, window->site, SYSCALL_INSTRUCTION_SIZE))
        return false;
    for (size_t boundary = 0; boundary < window->size; boundary++) {
        size_t at = boundary;
        size_t size = room_for_relay(window, boundaries, &at);
        uint64_t relay = window->address + at + size - LONG_JUMP_SIZE;
        int64_t distance = (int64_t)(relay - code->return_address);
        if (size == 0 || distance < INT8_MIN || distance > INT8_MAX ||
            !begin_edit(&code->relay, window, at, size))
            continue;
        code->relay.after[0] = SHORT_JUMP;
        code->relay.after[1] = LONG_JUMP_SIZE;
        write_long_jump(code->relay.after + size - LONG_JUMP_SIZE, relay, code->stub_address);
        code->relay_address = relay;
        code->jump.after[0] = SHORT_JUMP;
        code->jump.after[1] = (uint8_t)distance;
        return true;
    }
    return false;
}

bool site_code_plan(struct site_code *code, const struct code_window *window, int number,
                    uint64_t stub_address)
{
    *code = (struct site_code){
        .return_address = window->address + window->site + SYSCALL_INSTRUCTION_SIZE,
        .stub_address = stub_address,
        .fixed_number = -1,
        /* clang-format off */
        .stub = {
            0x0f, 0x1f, 0x44, 0, 0,                      /* nop, or the site's mov $number, %eax */
            0x4c, 0x8d, 0x1d, 12, 0, 0, 0,               /* lea 1f(%rip), %r11 */
            0x65, 0xff, 0x24, 0x25, RING_ENTRY, 0, 0, 0, /* jmp *%gs:RING_ENTRY */
            0x0f, 0x1f, 0x40, 0,                         /* room for a longer jump */
            0x0f, 0x05,                                  /* 1: syscall, and then a jump back */
        },
        /* clang-format on */
    };
    write_long_jump(code->stub + STUB_RETURN, stub_address + STUB_RETURN, code->return_address);
    uint64_t entry = recorder_checked_entry();
    if (entry) {
        uint8_t jump[] = {0x48, 0xb9, [10] = 0xff, 0xe1}; /* movabs $entry, %rcx; jmp *%rcx */
        memcpy(jump + 2, &entry, sizeof entry);
        memcpy(code->stub + STUB_JUMP, jump, sizeof jump);
    }
    if (memcmp(window->original + window->site, code->stub + STUB_CALL, SYSCALL_INSTRUCTION_SIZE) !=
        0)
        return false;
    struct boundaries boundaries;
    find_boundaries(&boundaries, window);
    return (!window->may_be_hooked && replace_number_load(code, window, &boundaries, number)) ||
           replace_call(code, window, &boundaries);
}

void site_code_move(struct site_code *code, uint64_t return_address, uint64_t stub_address)
{
    uint64_t distance = return_address - code->return_address;
    struct code_edit *edit = code->relay.size ? &code->relay : &code->jump;
    code->return_address = return_address;
    code->stub_address = stub_address;
    code->jump.address += distance;
    code->relay.address += distance;
    code->relay_address += distance;
    size_t at = edit->size - LONG_JUMP_SIZE;
    write_long_jump(edit->after + at, edit->address + at, stub_address);
    write_long_jump(code->stub + STUB_RETURN, stub_address + STUB_RETURN, return_address);
}

uint64_t site_code_stub_call(const struct site_code *code)
{
    return code->stub_address + STUB_CALL;
}

bool site_code_leave(const struct site_code *code, struct registers *registers)
{
    struct user_regs_struct *cpu = &registers->cpu;
    uint64_t offset = cpu->rip - code->stub_address;
    if (offset == STUB_RETURN) {
        cpu->rip = cpu->rcx = code->return_address;
        return true;
    }
    if (offset > STUB_CALL && (!code->relay.size || cpu->rip != code->relay_address))
        return false;
    if (offset == 0 && code->fixed_number >= 0)
        cpu->rax = code->fixed_number;
    cpu->rip = code->return_address - SYSCALL_INSTRUCTION_SIZE;
    return true;
}

void site_code_repeat(const struct site_code *code, struct registers *registers)
{
    registers_rewind(registers);
    registers->cpu.rip = code->jump.address;
}
