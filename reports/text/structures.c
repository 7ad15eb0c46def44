#include "reports/text/structures.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/quote.h"
#include "filters/flags.h"

struct open_request {
    uint64_t flags, mode, resolve;
};

/* An aligned copy of a record's text. */
union structure {
    int64_t offset;
    struct flock lock;
    struct open_request how;
    struct file_status status;
};

void put_mode(struct buffer *buffer, uint32_t mode)
{
    put_octal(buffer, mode & S_IFMT ? put_name_prefixes(buffer, file_mode_names, mode) : mode);
}

void put_open_flags(struct buffer *buffer, uint32_t flags)
{
    uint32_t rest = put_name_prefixes(buffer, access_mode_names, flags);
    if (rest)
        put_names(buffer, open_flag_names, rest);
    else
        buffer->size--;
}

bool open_flags_take_mode(int64_t flags)
{
    return flags & O_CREAT || (flags & STORED_O_TMPFILE) == STORED_O_TMPFILE;
}

static void put_offset(struct buffer *buffer, const union structure *value)
{
    put_char(buffer, '[');
    put_signed(buffer, value->offset);
    put_char(buffer, ']');
}

static void put_lock(struct buffer *buffer, const union structure *value)
{
    put_string(buffer, "{l_type=");
    put_names(buffer, lock_type_names, value->lock.l_type);
    put_string(buffer, ", l_whence=");
    put_names(buffer, argument_names(ARG_WHENCE), value->lock.l_whence);
    put_string(buffer, ", l_start=");
    put_signed(buffer, value->lock.l_start);
    put_string(buffer, ", l_len=");
    put_signed(buffer, value->lock.l_len);
    put_char(buffer, '}');
}

static void put_open_request(struct buffer *buffer, const union structure *value)
{
    put_string(buffer, "{flags=");
    put_open_flags(buffer, value->how.flags);
    if (value->how.mode || open_flags_take_mode(value->how.flags)) {
        put_string(buffer, ", mode=");
        put_mode(buffer, value->how.mode);
    }
    put_string(buffer, ", resolve=");
    put_names(buffer, resolve_flag_names, value->how.resolve);
    put_char(buffer, '}');
}

static void put_status(struct buffer *buffer, const struct file_status *status,
                       const char *mode_label, const char *size_label)
{
    put_string(buffer, mode_label);
    put_mode(buffer, status->mode);
    put_string(buffer, size_label);
    put_signed(buffer, status->size);
    put_string(buffer, ", ...}");
}

static void put_stat(struct buffer *buffer, const union structure *value)
{
    put_status(buffer, &value->status, "{st_mode=", ", st_size=");
}

static void put_statx(struct buffer *buffer, const union structure *value)
{
    put_status(buffer, &value->status, "{stx_mode=", ", stx_size=");
}

static const struct {
    size_t size;
    void (*put)(struct buffer *buffer, const union structure *value);
} structures[] = {
    [ARG_OFFSET_POINTER] = {sizeof(int64_t), put_offset},
    [ARG_LOCK] = {sizeof(struct flock), put_lock},
    [ARG_OPEN_HOW] = {sizeof(struct open_request), put_open_request},
    [ARG_STAT] = {sizeof(struct file_status), put_stat},
    [ARG_STATX] = {sizeof(struct file_status), put_statx},
};

void put_pointed_at(struct buffer *buffer, enum argument_type type, int64_t pointer,
                    struct text bytes)
{
    if (!bytes.data || bytes.size < structures[type].size) {
        put_string(buffer, pointer ? "..." : "NULL");
    } else if (structures[type].put) {
        union structure value = {0};
        memcpy(&value, bytes.data, structures[type].size);
        structures[type].put(buffer, &value);
    } else {
        put_quoted(buffer, bytes);
    }
}
