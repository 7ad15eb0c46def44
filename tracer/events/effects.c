#include "tracer/events/effects.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "filters/arch/native.h"
#include "tracer/inspect/descriptors.h"
#include "tracer/inspect/own_files.h"

enum {
    CLOSE_RANGE_UNSHARES = 2,
    CLOSE_RANGE_ONLY_MARKS = 4
};

static struct call_record *record_of(struct actor *actor)
{
    return &actor->call.entries[0].record.call;
}

static void install(struct actor *actor, int64_t fd, struct open_file *file)
{
    if (fd > INT32_MAX)
        return;
    fd_table_install(actor->files, (int)fd, file);
    if (actor->raw.stopped)
        fd_table_publish_hint(actor->files, (int)fd);
}

static void open_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    (void)ending;
    if (actor->raw.result < 0)
        return;
    struct call_record *record = record_of(actor);
    struct open_file *early = actor->request ? actor->request->opened : NULL;
    record->fd = early ? actor->request->slot : actor->raw.result;
    int64_t flags = call_open_flags(record);
    struct open_file *file =
        early ? open_file_retain(early) : open_file_create(record->path, (int)flags);
    if (actor->call_flags & CALL_USES_SLOT && S_ISREG(path_type(actor->tid, file->name)))
        file->kind = FILE_SEEKABLE;
    file->renames_before = actor->call.renames_before[0];
    if (text_equal(file->name, text_of("/dev/fuse")))
        own_files_begin();
    if (observer_wants_file(observer, file))
        catalog_add_opened(&observer->catalog, actor, file, flags);
    record->file = file->id;
    if (!early)
        install(actor, record->fd, file);
    open_file_release(file);
}

/* The number is free for another thread's open before close returns, so it goes at the entry. */
static void begin_close(struct actor *actor, int index)
{
    int fd = (int)actor->raw.arguments[index];
    fd_table_begin_close(actor->files, fd);
    if (actor->raw.stopped)
        fd_table_publish_hint(actor->files, fd);
}

static void close_enter(struct observer *observer, struct actor *actor)
{
    (void)observer;
    begin_close(actor, 0);
}

static void close_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    (void)observer;
    fd_table_end_close(actor->files);
    if (ending == CALL_NEVER_RAN)
        install(actor, (int)actor->raw.arguments[0], actor->call.files[0]);
}

static bool dup_replaces(const struct observer *observer, const struct actor *actor)
{
    return observer->plans[actor->raw.number].argument_count > 1;
}

static void dup_enter(struct observer *observer, struct actor *actor)
{
    if (dup_replaces(observer, actor))
        begin_close(actor, 1);
}

static void dup_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    if (dup_replaces(observer, actor))
        fd_table_end_close(actor->files);
    if (actor->raw.result >= 0)
        install(actor, actor->raw.result, actor->call.files[0]);
    else if (dup_replaces(observer, actor) && ending != CALL_ABANDONED)
        install(actor, (int)actor->raw.arguments[1], actor->call.files[1]);
}

static void fcntl_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    (void)ending;
    struct open_file *file = actor->call.files[0];
    int command = (int)actor->raw.arguments[1];
    if (actor->raw.result < 0)
        return;
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) {
        install(actor, actor->raw.result, file);
    } else if (command == F_GETFL) {
        record_of(actor)->result = (int64_t)open_flags_from_native(actor->raw.result);
    } else if (command == F_SETFL && file) {
        bool appends = actor->raw.arguments[2] & O_APPEND;
        observer->hints_are_stale |= appends && !file->appends;
        file->appends = appends;
    }
}

void actor_unshare_files(struct actor *actor)
{
    struct fd_table *shared = actor->files;
    actor->files = fd_table_fork(shared, fd_table_version(shared), NULL);
    fd_table_release(shared);
}

static void close_range_leave(struct observer *observer, struct actor *actor,
                              enum call_ending ending)
{
    (void)ending;
    const uint64_t *arguments = actor->raw.arguments;
    if (actor->raw.result < 0)
        return;
    if (arguments[2] & CLOSE_RANGE_UNSHARES)
        actor_unshare_files(actor);
    if (arguments[2] & CLOSE_RANGE_ONLY_MARKS)
        return;
    uint32_t limit = fd_table_limit(actor->files);
    for (uint32_t fd = arguments[0]; fd <= (uint32_t)arguments[1] && fd < limit; fd++)
        fd_table_install(actor->files, (int)fd, NULL);
    observer->hints_are_stale = true;
}

static void chdir_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    (void)observer, (void)ending;
    if (actor->raw.result < 0)
        return;
    struct open_file *directory = open_file_create(record_of(actor)->path, O_RDONLY);
    const struct open_file *opened = record_of(actor)->fd >= 0 ? actor->call.files[0] : NULL;
    directory->renames_before = opened ? opened->renames_before : actor->call.renames_before[0];
    working_directory_change(actor->directory, directory);
    open_file_release(directory);
}

static void unshare_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    (void)ending;
    if (actor->raw.result < 0)
        return;
    if (actor->raw.arguments[0] & CLONE_FILES)
        actor_unshare_files(actor);
    if (actor->raw.arguments[0] & (CLONE_FS | CLONE_NEWNS | CLONE_NEWUSER)) {
        struct working_directory *shared = actor->directory;
        actor->directory = working_directory_create(shared->file, shared->view);
        working_directory_release(shared);
    }
    if (actor->raw.arguments[0] & CLONE_NEWNS)
        actor_change_view(observer, actor);
}

static void note_program(struct observer *observer, struct actor *actor, enum note_kind kind)
{
    blind_spots_note(&observer->blind_spots, actor->account, kind,
                     text_of(actor->account->program));
}

static void ptrace_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    (void)ending;
    if (actor->raw.result == -EPERM)
        note_program(observer, actor, NOTE_PTRACE_DENIED);
}

static void remap_enter(struct observer *observer, struct actor *actor)
{
    urings_before_unmapping(observer, actor);
    mapped_files_before_change(observer, actor);
    if (actor->raw.number == SYSCALL_msync)
        mapped_files_name_synced(actor);
}

static void map_enter(struct observer *observer, struct actor *actor)
{
    if (actor->raw.arguments[3] & MAP_FIXED)
        remap_enter(observer, actor);
}

static void map_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    const struct open_file *file = actor->call.files[4];
    if (ending != CALL_RETURNED || actor->raw.result < 0)
        return;
    actor->account->code_version += file && actor->raw.arguments[2] & PROT_EXEC;
    if (file && file->uring)
        uring_notice_mapping(observer, actor, file->uring);
    else if ((actor->raw.arguments[3] & MAP_SHARED) && file && !file->read_only &&
             file->kind != FILE_TRAFFIC)
        blind_spots_note(&observer->blind_spots, actor->account, NOTE_MAPPED_FILE, file->name);
    mapped_files_add(observer, actor);
}

const struct role_effects role_effects[ROLE_COUNT] = {
    [ROLE_READ] = {transfer_enter, transfer_leave},
    [ROLE_WRITE] = {transfer_enter, transfer_leave},
    [ROLE_COPY] = {copy_enter, transfer_leave},
    [ROLE_SEEK] = {seek_enter, seek_leave},
    [ROLE_OPEN] = {NULL, open_leave},
    [ROLE_CLOSE] = {close_enter, close_leave},
    [ROLE_CLOSE_RANGE] = {NULL, close_range_leave},
    [ROLE_DUP] = {dup_enter, dup_leave},
    [ROLE_FCNTL] = {NULL, fcntl_leave},
    [ROLE_CHDIR] = {NULL, chdir_leave},
    [ROLE_RENAME] = {NULL, naming_leave},
    [ROLE_LINK] = {NULL, naming_leave},
    [ROLE_SYMLINK] = {NULL, naming_leave},
    [ROLE_UNLINK] = {NULL, naming_leave},
    [ROLE_ROOT] = {root_enter, root_leave},
    [ROLE_MOUNT] = {NULL, mount_leave},
    [ROLE_UNSHARE] = {NULL, unshare_leave},
    [ROLE_AIO_SUBMIT] = {aio_submit_enter, aio_submit_leave},
    [ROLE_AIO_REAP] = {NULL, aio_reap_leave},
    [ROLE_AIO_DESTROY] = {NULL, aio_destroy_leave},
    [ROLE_URING_SETUP] = {NULL, uring_setup_leave},
    [ROLE_URING_ENTER] = {uring_enter_enter, uring_enter_leave},
    [ROLE_URING_REGISTER] = {uring_register_enter, uring_register_leave},
    [ROLE_MAP] = {map_enter, map_leave},
    [ROLE_REMAP] = {remap_enter, remap_leave},
    [ROLE_PTRACE] = {NULL, ptrace_leave},
};
