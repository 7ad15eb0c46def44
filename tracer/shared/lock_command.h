/* fcntl's locks, as both engines copy them. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>

static inline bool is_lock_command(int command)
{
    return command == F_GETLK || command == F_SETLK || command == F_SETLKW ||
           command == F_OFD_GETLK || command == F_OFD_SETLK || command == F_OFD_SETLKW;
}

/* Leaves out the padding and l_pid, which hold whatever was on the app's stack. */
static inline void lock_copy_request(struct flock *zeroed, const struct flock *given)
{
    zeroed->l_type = given->l_type;
    zeroed->l_whence = given->l_whence;
    zeroed->l_start = given->l_start;
    zeroed->l_len = given->l_len;
}
