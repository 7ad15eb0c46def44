#include "tracer/fast/ring_pointer.h"

#include "tracer/arch/recorder_image.h"

/* A vfork shares its parent's key, as does a thread without storage of its own. Then neither gets
 * to use a ring. */
static bool hide_sharers(const struct fast_thread *thread)
{
    bool is_shared = false;
    for (struct fast_thread *other = thread->space->threads; other; other = other->next) {
        if (other != thread && other->has_key && other->key == thread->key) {
            other->is_listed = false;
            is_shared = true;
        }
    }
    return is_shared;
}

void ring_pointer_set(struct fast_thread *thread, struct registers *registers)
{
    if (RINGS_HAVE_KEYS && thread->key != recorder_key(registers))
        ring_pointer_withdraw(thread);
    thread->key = recorder_key(registers);
    thread->has_key = true;
    thread->is_listed = !(RINGS_HAVE_KEYS && hide_sharers(thread)) && thread->reader;
    recorder_set_ring(registers, thread->is_listed ? slot_address(thread->ring_slot) : 0);
}

void ring_pointer_withdraw(struct fast_thread *thread)
{
    const struct fast_thread *other = thread->next ? thread->next : thread->previous;
    if (thread->is_listed && !recorder_forget_key(thread->actor->tid, thread->key) && other)
        recorder_forget_key(other->actor->tid, thread->key);
    thread->is_listed = false;
}

bool ring_pointer_follow_key(struct fast_thread *thread, struct registers *registers)
{
    if (!RINGS_HAVE_KEYS)
        return true;
    bool has_changed = thread->key != recorder_key(registers);
    if (has_changed && thread->key) /* a program starts with none */
        return false;
    if (has_changed || !thread->has_key || (thread->reader && !thread->is_listed))
        ring_pointer_set(thread, registers);
    return true;
}
