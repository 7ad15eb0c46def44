/* The stored values are this CPU's own. */
static inline int syscall_from_native(int number)
{
    return number;
}

static inline int syscall_to_native(int number)
{
    return number;
}

static inline uint64_t open_flags_from_native(uint64_t flags)
{
    return flags;
}

static inline uint64_t open_flags_to_native(uint64_t flags)
{
    return flags;
}
