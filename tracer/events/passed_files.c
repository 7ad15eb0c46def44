#include "tracer/events/passed_files.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "tracer/inspect/app_memory.h"

static void mark_foreign(struct observer *observer, struct actor *actor, const int *fds,
                         size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct open_file *file = fd_table_get(actor->files, fds[i]);
        if (file && !file->foreign)
            file->foreign = observer->hints_are_stale = true;
    }
}

static void notice_message(struct observer *observer, struct actor *actor, uint64_t address)
{
    struct msghdr message;
    if (!app_memory_read(actor->tid, address, &message, sizeof message) ||
        message.msg_controllen == 0 || message.msg_controllen > UINT16_MAX)
        return;
    struct text control =
        app_memory_copy(actor->tid, (uint64_t)message.msg_control, message.msg_controllen);
    message.msg_control = (void *)control.data;
    message.msg_controllen = control.size;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part)) {
        size_t room = control.data + control.size - (char *)part;
        if (part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_RIGHTS &&
            part->cmsg_len >= CMSG_LEN(0) && part->cmsg_len <= room)
            mark_foreign(observer, actor, (const int *)CMSG_DATA(part),
                         (part->cmsg_len - CMSG_LEN(0)) / sizeof(int));
    }
    free(message.msg_control);
}

void passed_files_notice(struct observer *observer, struct actor *actor, int64_t result)
{
    const struct raw_call *raw = &actor->raw;
    const struct syscall *row = observer->plans[raw->number].row;
    for (int64_t i = 0;
         row->traits & TRAIT_SENDS_FILES && i < messages_sent(row->arguments, result); i++)
        notice_message(observer, actor, raw->arguments[1] + i * sizeof(struct mmsghdr));
}
