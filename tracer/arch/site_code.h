/* How to make one syscall instruction jump to a stub. Every edit swaps whole instructions for
 * others of the same length, so no branch can land inside one and a blocked thread returns to valid
 * code. */
#pragma once

#include "tracer/arch/registers.h"

/* The code around a site. */
struct code_window {
    uint64_t address;
    size_t size;
    size_t site;                        /* the offset of its syscall instruction */
    uint8_t original[CODE_WINDOW_SIZE]; /* as in the file */
    uint8_t present[CODE_WINDOW_SIZE];  /* as in memory: bytes that differ are not used */
    /* A library may copy the function's first instructions elsewhere, so they must stay. */
    bool may_be_hooked;
};

struct code_edit {
    uint64_t address;
    size_t size; /* 0 for no edit */
    uint8_t before[CODE_EDIT_MAX];
    uint8_t after[CODE_EDIT_MAX];
};

struct site_code {
    struct code_edit jump;
    /* A long jump hidden in padding, where the site has room only for a short one. It does no harm
     * by itself, so it is written first and never taken back. */
    struct code_edit relay;
    uint64_t relay_address;
    uint64_t return_address;
    uint64_t stub_address;
    int fixed_number; /* the stub sets this call number; -1 if the site can make any call */
    uint8_t stub[STUB_SIZE];
};

/* Returns false if no edit can be proved safe. `number` is the call that the site has just made. */
bool site_code_plan(struct site_code *code, const struct code_window *window, int number,
                    uint64_t stub_address);

/* Fits a plan to the same code at another address, in the same place of its page. */
void site_code_move(struct site_code *code, uint64_t return_address, uint64_t stub_address);
/* The stub's own syscall instruction, for calls that the recorder declines. */
uint64_t site_code_stub_call(const struct site_code *code);
/* Moves a thread that is in the site's stub or relay to the same point of the original code.
 * Returns false if it is in neither. */
bool site_code_leave(const struct site_code *code, struct registers *registers);
/* Makes a thread that is stopped entering the site's call go through the stub instead. */
void site_code_repeat(const struct site_code *code, struct registers *registers);
