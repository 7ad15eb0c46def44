/* Calls that take a path. Each result tells something of what was there. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "common/base/path_resolve.h"
#include "filters/syscall.h"
#include "replay/planner/state.h"

enum {
    REPLAYED_OPEN_FLAGS = O_ACCMODE | O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_APPEND |
                          O_NONBLOCK | O_SYNC | O_NOATIME | O_CLOEXEC | O_PATH | STORED_O_DIRECT |
                          STORED_O_DIRECTORY | STORED_O_NOFOLLOW,
};

static struct mark add_step_on(struct job_call *call, struct name *name, bool changes)
{
    name_await(call, name, changes);
    call->step.path = name_path(name, &call->planner->path);
    struct mark mark = call_add_step(call);
    name_note_use(call, name, mark, changes);
    return mark;
}

/* For a call that cannot be made to fail as it did. */
static enum outcome look_up_instead(struct job_call *call, struct name *name)
{
    call->step = (struct step){DO_STAT, .flags = AT_SYMLINK_NOFOLLOW, .expected = ANY_RESULT};
    add_step_on(call, name, false);
    return PLANNED;
}

static bool makes_name(const struct step *step)
{
    return (step->action == DO_OPEN && step->flags & O_CREAT) ||
           (step->action >= DO_MAKE_DIRECTORY && step->action <= DO_MAKE_SYMLINK);
}

static enum outcome plan_not_found(struct job_call *call, struct name *name)
{
    struct name *missing = makes_name(&call->step) ? name->parent : name;
    if (missing->state == NAME_PRESENT)
        return call->may_be_put_off ? PUT_OFF : look_up_instead(call, name);
    if (call->step.action >= DO_RENAME)
        return look_up_instead(call, name);
    add_step_on(call, name, false);
    if (missing->state == NAME_UNSEEN)
        names_clear(&call->planner->names, missing);
    return PLANNED;
}

static enum outcome plan_failure(struct job_call *call, struct name *name)
{
    int error = call->error;
    enum action action = call->step.action;
    call->step.expected = -error;
    if (error == ENOENT)
        return plan_not_found(call, name);
    bool was_taken = error == EEXIST && makes_name(&call->step);
    bool only_looks = action >= DO_STAT && action <= DO_READ_LINK;
    if (was_taken || error == EISDIR || error == ENOTEMPTY || error == ENODATA ||
        (error == EINVAL && action == DO_READ_LINK)) {
        if (name->state != NAME_PRESENT && call->may_be_put_off)
            return PUT_OFF;
        name = call_ensure_present(call, name);
        name->is_directory |= name->was_there && (error == EISDIR || action == DO_MAKE_DIRECTORY ||
                                                  (error == ENOTEMPTY && action == DO_REMOVE));
    }
    if (!was_taken && !only_looks && action != DO_GET_ATTRIBUTE) {
        call_omit(call, "calls that failed");
        return look_up_instead(call, name);
    }
    call->step.expected = was_taken ? -error : ANY_RESULT;
    add_step_on(call, name, false);
    return PLANNED;
}

/* Returns the name, now present and empty. */
static struct name *make_name(struct job_call *call, struct name *name, bool may_be_old)
{
    name = call_ensure_parent(call, name);
    may_be_old &= name->state == NAME_UNSEEN;
    content_remove_name(&call->planner->contents, name);
    name = names_clear(&call->planner->names, name);
    name->state = NAME_PRESENT;
    name->is_directory = call->step.action == DO_MAKE_DIRECTORY;
    name->is_symlink = call->step.action == DO_MAKE_SYMLINK;
    if (!name->is_directory)
        content_create(name, call->process->place, may_be_old);
    return name;
}

static enum outcome plan_open(struct job_call *call, struct name *name)
{
    int64_t flags = call->step.flags;
    bool is_exclusive = (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
    bool is_expected = name->state == NAME_PRESENT
                           ? !is_exclusive
                           : flags & O_CREAT && name->parent->state == NAME_PRESENT;
    if (!is_expected && call->may_be_put_off)
        return PUT_OFF;
    bool creates = flags & O_CREAT && (is_exclusive || name->state != NAME_PRESENT);
    name = creates ? make_name(call, name, !is_exclusive) : call_ensure_present(call, name);
    name->is_directory |= name->was_there && flags & STORED_O_DIRECTORY;
    struct content *content = call_content_of(call, name);
    struct opening *opening = opening_create(call, content, flags);
    name_await(call, name, creates);
    call->step.path = name_path(name, &call->planner->path);
    opening->opened = flags & O_TRUNC ? call_add_resizing(call, content, 0) : call_add_step(call);
    name_note_use(call, name, opening->opened, creates);
    return PLANNED;
}

/* Not every file system has O_TMPFILE, so the file gets a name. */
static enum outcome plan_unnamed_open(struct job_call *call)
{
    struct planner *planner = call->planner;
    struct text directory = call->record->path;
    uint32_t number = run_file_of(planner->run, call->event->stream, call->event->record);
    struct text origin =
        number ? run_file_origin(planner->run, number, &planner->scratch).path : (struct text){0};
    if (path_is_absolute(origin) && !text_equal(origin, directory))
        directory = path_split(origin).directory;
    if (!path_is_the_apps(call, path_is_absolute(origin) ? origin : directory)) {
        opening_create(call, NULL, 0);
        return PLANNED;
    }
    call->may_be_put_off = false;
    call->step.flags = (call->step.flags & ~STORED_O_DIRECTORY) | O_CREAT | O_EXCL;
    struct name *parent = names_find(&planner->names, directory, 0, true);
    plan_open(call, names_invent(&planner->names, parent, text_of("unnamed")));
    opening_of(call)->content->is_unnamed = true;
    return PLANNED;
}

static enum outcome plan_making(struct job_call *call, struct name *name)
{
    if (call->may_be_put_off &&
        (name->state == NAME_PRESENT || name->parent->state != NAME_PRESENT))
        return PUT_OFF;
    add_step_on(call, make_name(call, name, false), true);
    return PLANNED;
}

static void plan_removal(struct job_call *call, struct name *name)
{
    name->is_directory |= name->was_there && call->step.flags & AT_REMOVEDIR;
    add_step_on(call, name, true);
    content_remove_name(&call->planner->contents, name);
    names_clear(&call->planner->names, name);
}

void plan_end_of_unnamed(struct job_call *call, struct content *content)
{
    content->is_unnamed = false;
    call->step = (struct step){.action = DO_REMOVE};
    if (content->first_name->content == content)
        plan_removal(call, content->first_name);
}

static void plan_rename(struct job_call *call, struct name *old, struct name *new)
{
    struct planner *planner = call->planner;
    bool exchanges = call->step.flags & RENAME_EXCHANGE;
    call->step.flags &= RENAME_EXCHANGE | RENAME_NOREPLACE;
    new = exchanges ? call_ensure_present(call, new) : call_ensure_parent(call, new);
    if (name_is_within(new, old) || name_is_within(old, new) ||
        (old->content && old->content == new->content)) {
        look_up_instead(call, old);
        return;
    }
    name_await(call, new, true);
    call->step.new_path = name_path(new, &planner->new_path);
    name_note_use(call, new, add_step_on(call, old, true), true);
    if (!exchanges) {
        content_remove_name(&planner->contents, new);
        new = names_clear(&planner->names, new);
    }
    uint64_t store = old->store;
    names_exchange(&planner->names, old, new);
    new->store = store;
}

static void plan_link(struct job_call *call, struct name *old, struct name *new)
{
    struct planner *planner = call->planner;
    new = call_ensure_parent(call, new);
    if (new->state == NAME_PRESENT || !old->content || old->is_directory) {
        look_up_instead(call, new);
        return;
    }
    new = names_clear(&planner->names, new);
    new->state = NAME_PRESENT;
    new->is_symlink = old->is_symlink;
    content_add_name(old->content, new);
    name_await(call, new, true);
    call->step.new_path = name_path(new, &planner->new_path);
    name_note_use(call, new, add_step_on(call, old, false), true);
}

static enum outcome plan_on_existing(struct job_call *call, struct name *name, bool is_directory,
                                     int64_t size)
{
    bool is_surprising = name->state != NAME_PRESENT ||
                         (name->content && content_is_surprising(name->content, size));
    if (is_surprising && call->may_be_put_off)
        return PUT_OFF;
    name = call_ensure_present(call, name);
    name->is_directory |= name->was_there && is_directory;
    if (name->content)
        content_note_size(&call->planner->contents, name->content, size);
    enum action action = call->step.action;
    struct name *new = action >= DO_RENAME ? call_find_new_name(call, name) : NULL;
    if (action == DO_REMOVE) {
        plan_removal(call, name);
    } else if (new) {
        (action == DO_RENAME ? plan_rename : plan_link)(call, name, new);
    } else if (action >= DO_RENAME) {
        look_up_instead(call, name);
    } else if (action == DO_TRUNCATE) {
        name_await(call, name, false);
        call->step.path = name_path(name, &call->planner->path);
        name_note_use(call, name,
                      call_add_resizing(call, call_content_of(call, name), call->step.size), false);
    } else {
        add_step_on(call, name, false);
    }
    return PLANNED;
}

/* A file that has no name gets one by a link to /proc/self/fd/N. */
static struct name *linked_descriptor(struct job_call *call)
{
    char path[64];
    unsigned fd;
    snprintf(path, sizeof path, "%.*s", (int)call->record->path.size,
             call->record->path.data ? call->record->path.data : "");
    if (sscanf(path, "/proc/%*[^/]/fd/%9u", &fd) != 1) /* NOLINT(cert-err34-c) */
        return NULL;
    const struct opening *opening = int_map_get(&call->process->openings, fd);
    return opening && opening->content ? opening->content->name : NULL;
}

enum outcome plan_named_call(struct job_call *call)
{
    struct step *step = &call->step;
    if (step->action == DO_OPEN) {
        int64_t flags = call_open_flags(call->record);
        step->flags = flags & REPLAYED_OPEN_FLAGS;
        step->mode = (uint32_t)call_open_mode(call->record);
        if ((flags & STORED_O_TMPFILE) == STORED_O_TMPFILE && !call->error)
            return plan_unnamed_open(call);
    }
    bool is_directory = step->action == DO_MAKE_DIRECTORY ||
                        call->record->number == SYSCALL_chdir ||
                        (step->action == DO_OPEN && step->flags & STORED_O_DIRECTORY);
    int64_t size = call_status_size(call->record, &is_directory);
    struct name *name = call_find_name(call, is_directory);
    if (!name && step->action == DO_LINK)
        name = linked_descriptor(call);
    if (!name) {
        if (step->action == DO_OPEN && !call->error)
            opening_create(call, NULL, 0);
        return PLANNED;
    }
    if (call->error)
        return plan_failure(call, name);
    if (step->action == DO_OPEN)
        return plan_open(call, name);
    return makes_name(step) ? plan_making(call, name)
                            : plan_on_existing(call, name, is_directory, size);
}
