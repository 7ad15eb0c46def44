enum {
    FIRST_COMMON_CALL = 424, /* from here on, all CPUs number their calls alike */
    CALL_WITHOUT_ROW = 510,  /* SYSCALL_OUT_OF_RANGE */
    FIRST_MOVED_FLAG = 14,   /* O_DIRECTORY, O_NOFOLLOW, O_DIRECT and O_LARGEFILE */
    MOVED_FLAGS = 0xf << FIRST_MOVED_FLAG,
};

/* The tables hold one more than the number, so that 0 can mean none. */
static inline int syscall_from_native(int number)
{
    static const uint16_t numbers[FIRST_COMMON_CALL] = {
#define CALL(name, native, stored) [native] = (stored) + 1,
#include "numbers.def"
#undef CALL
    };
    if (number < 0 || number >= FIRST_COMMON_CALL)
        return number;
    return numbers[number] ? numbers[number] - 1 : CALL_WITHOUT_ROW;
}

static inline int syscall_to_native(int number)
{
    static const uint16_t numbers[FIRST_COMMON_CALL] = {
#define CALL(name, native, stored) [stored] = (native) + 1,
#include "numbers.def"
#undef CALL
    };
    return number < 0 || number >= FIRST_COMMON_CALL ? number : numbers[number] - 1;
}

/* The first two of those flags have changed places with the last two. */
static inline uint64_t open_flags_from_native(uint64_t flags)
{
    uint64_t moved = flags & MOVED_FLAGS;
    return (flags ^ moved) | ((moved << 2 | moved >> 2) & MOVED_FLAGS);
}

static inline uint64_t open_flags_to_native(uint64_t flags)
{
    return open_flags_from_native(flags);
}
