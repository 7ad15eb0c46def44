#include "reports/anonymize/scrub.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/base/buffer.h"
#include "common/base/int_map.h"
#include "common/base/memory.h"
#include "common/format/last_look.h"
#include "common/format/record_layout.h"
#include "filters/syscall.h"

enum treatment {
    DROP,
    KEEP,      /* for numbers only */
    AS_KEY,    /* a hash, against which a guess at a name could be checked */
    AS_TYPE,   /* of a file system */
    AS_PATH,   /* each component gets its alias */
    AS_WORDS,  /* each followed by a NUL */
    AS_REASON, /* our own sentence, which may quote a name */
    AS_SUBJECT,
    AS_DETAIL,   /* of a last look: kept, unless it is an address */
    AS_FUNCTION, /* the names of MPI's are kept */
};

static const struct rule {
    enum record_kind kind;
    uint16_t at;
    enum treatment treatment;
} rules[] = {
#define RULE(kind, member, treatment)                                                              \
    {                                                                                              \
        RECORD_##kind, offsetof(struct record, member), treatment                                  \
    }
    RULE(PROCESS_START, process_start.parent, KEEP),
    RULE(PROGRAM, program.path, AS_PATH),
    RULE(PROGRAM, program.arguments, AS_WORDS),
    RULE(PROCESS_END, process_end.wait_status, KEEP),
    RULE(PROCESS_END, process_end.user_ns, KEEP),
    RULE(PROCESS_END, process_end.system_ns, KEEP),
    RULE(PROCESS_END, process_end.peak_bytes, KEEP),
    RULE(SIGNAL, signal.number, KEEP),
    RULE(SIGNAL, signal.code, KEEP),
    RULE(OUTPUT, output.bytes, DROP),
    RULE(UNCAPTURED, uncaptured.number, KEEP),
    RULE(UNCAPTURED, uncaptured.count, KEEP),
    RULE(ROUTES, routes.fast, KEEP),
    RULE(ROUTES, routes.stopped, KEEP),
    RULE(NOTE, note.kind, KEEP),
    RULE(NOTE, note.subject, AS_SUBJECT),
    RULE(GAP, gap.calls, KEEP),
    RULE(GAP, gap.cause, AS_REASON),
    RULE(TOTALS, totals.number, KEEP),
    RULE(TOTALS, totals.count, KEEP),
    RULE(TOTALS, totals.errors, KEEP),
    RULE(TOTALS, totals.time_ns, KEEP),
    RULE(TOTALS, totals.bytes_read, KEEP),
    RULE(TOTALS, totals.bytes_written, KEEP),
    RULE(TOTALS, totals.continuations, KEEP),
    RULE(SITE, site.id, KEEP),
    RULE(SITE, site.traits, KEEP),
    RULE(SITE, site.function, AS_FUNCTION),
    RULE(SITE, site.module, AS_PATH),
    RULE(SITE, site.build_id, DROP),
    RULE(SITE, site.offset, KEEP),
    RULE(SITE, site.caller, KEEP),
    RULE(SITE_COUNTS, site_counts.site, KEEP),
    RULE(SITE_COUNTS, site_counts.count, KEEP),
    RULE(SITE_COUNTS, site_counts.time_ns, KEEP),
    RULE(SITE_COUNTS, site_counts.bytes, KEEP),
    RULE(SITE_COUNTS, site_counts.shortest_ns, KEEP),
    RULE(SITE_COUNTS, site_counts.longest_ns, KEEP),
    RULE(SITE_COUNTS, site_counts.unsized, KEEP),
    RULE(MOUNT, mount.id, KEEP),
    RULE(MOUNT, mount.store, AS_KEY),
    RULE(MOUNT, mount.point, AS_PATH),
    RULE(MOUNT, mount.type, AS_TYPE),
    RULE(MOUNT, mount.at, AS_PATH),
    RULE(MOUNT, mount.root, AS_PATH),
    RULE(MOUNT, mount.block_size, KEEP),
    RULE(PLACE, place.id, KEEP),
    RULE(PLACE, place.mount, KEEP),
    RULE(PLACE, place.path, AS_PATH),
    RULE(FILE, file.id, KEEP),
    RULE(FILE, file.key, AS_KEY),
    RULE(FILE, file.flags, KEEP),
    RULE(FILE, file.mount, KEEP),
    RULE(FILE, file.place, KEEP),
    RULE(FILE, file.name, AS_PATH),
    RULE(NAMING, naming.change, KEEP),
    RULE(NAMING, naming.place, KEEP),
    RULE(NAMING, naming.name, AS_PATH),
    RULE(NAMING, naming.new_place, KEEP),
    RULE(NAMING, naming.new_name, AS_PATH),
    RULE(NAMING, naming.file, KEEP),
    RULE(UNSEEN, unseen.cause, KEEP),
    RULE(UNSEEN, unseen.program, AS_PATH),
    RULE(SNAPSHOT, snapshot.bytes, DROP),
    RULE(LAST_LOOK, last_look.reason, KEEP),
    RULE(LAST_LOOK, last_look.flags, KEEP),
    RULE(LAST_LOOK, last_look.code, KEEP),
    RULE(LAST_LOOK, last_look.failure_kind, KEEP),
    RULE(LAST_LOOK, last_look.taken_at, KEEP),
    RULE(LAST_LOOK, last_look.peak_bytes, KEEP),
    RULE(LAST_LOOK, last_look.detail, AS_DETAIL),
    RULE(MAPPED, mapped.file, KEEP),
    RULE(MAPPED, mapped.path, AS_PATH),
    RULE(MAPPED, mapped.flags, KEEP),
    RULE(MAPPED, mapped.touched, KEEP),
    RULE(MAPPED, mapped.dirtied, KEEP),
    RULE(MAPPED, mapped.grown, KEEP),
    RULE(MAPPED, mapped.settled, KEEP),
    RULE(STORAGE, storage.major_faults, KEEP),
    RULE(STORAGE, storage.bytes_fetched, KEEP),
    RULE(STORAGE, storage.bytes_sent, KEEP),
    RULE(MISSED, missed.kind, KEEP),
    RULE(MISSED, missed.count, KEEP),
    RULE(SAMPLE, sample.site, KEEP),
    RULE(SAMPLE, sample.weight, KEEP),
    RULE(SAMPLE, sample.number, KEEP),
    RULE(SAMPLE, sample.bytes, KEEP),
    RULE(SAMPLE, sample.duration, KEEP),
    RULE(SAMPLE, sample.file, KEEP),
    RULE(SAMPLE, sample.path, AS_PATH),
    RULE(HELD, held.duration, KEEP),
#undef RULE
};

struct scrubber {
    const struct run *run;
    struct aliases *aliases;
    json_t *set_apart;
    struct int_map classified; /* by the address of an alias */
    struct record record;
    struct buffer words;
    struct flock lock;
};

struct scrubber *scrubber_create(const struct run *run, struct aliases *aliases)
{
    struct scrubber *scrubber = allocate(sizeof *scrubber);
    scrubber->run = run;
    scrubber->aliases = aliases;
    scrubber->set_apart = json_object();
    return scrubber;
}

void scrubber_destroy(struct scrubber *scrubber)
{
    if (!scrubber)
        return;
    json_decref(scrubber->set_apart);
    int_map_clear(&scrubber->classified, NULL);
    buffer_release(&scrubber->words);
    free(scrubber);
}

json_t *scrubber_set_apart(const struct scrubber *scrubber)
{
    return scrubber->set_apart;
}

/* "pipe:[771]": a job can make any number of these, and they say nothing. */
static bool is_numbered_channel(struct text name)
{
    char copy[32] = "";
    if (!name.size || name.size >= sizeof copy || name.data[name.size - 1] != ']')
        return false;
    memcpy(copy, name.data, name.size);
    return strlen(copy) == name.size &&
           fnmatch("@(pipe|socket):\\[+([0-9])]", copy, FNM_EXTMATCH) == 0;
}

static struct text scrub_path(struct scrubber *scrubber, struct text path)
{
    if (!path.size || is_numbered_channel(path))
        return path;
    struct text alias = alias_of_path(scrubber->aliases, path);
    if (!int_map_get(&scrubber->classified, (uintptr_t)alias.data)) {
        int_map_put(&scrubber->classified, (uintptr_t)alias.data, scrubber);
        enum path_class class = run_path_class(scrubber->run, path);
        if (class != PATH_APP && path.data[0] == '/')
            json_object_set_new(scrubber->set_apart, alias.data,
                                json_string(path_class_names[class]));
    }
    return alias;
}

void scrubber_classify(struct scrubber *scrubber, struct text path)
{
    scrub_path(scrubber, path);
}

struct text scrub_type(struct text type)
{
    const char *dot = type.size ? memchr(type.data, '.', type.size) : NULL;
    return dot ? (struct text){type.data, dot - type.data} : type;
}

static struct text scrub_words(struct scrubber *scrubber, struct text words)
{
    struct buffer *scrubbed = &scrubber->words;
    scrubbed->size = 0;
    for (size_t at = 0; at < words.size;) {
        struct text word = {words.data + at, strnlen(words.data + at, words.size - at)};
        struct text alias = alias_of_path(scrubber->aliases, word);
        put_bytes(scrubbed, alias.data, alias.size);
        put_char(scrubbed, '\0');
        at += word.size + 1;
    }
    return (struct text){scrubbed->data, scrubbed->size};
}

static struct text scrub_text(struct scrubber *scrubber, const struct record *record,
                              enum treatment treatment, struct text text)
{
    if (treatment == AS_SUBJECT)
        treatment = note_gives_reason(record->note.kind) ? AS_REASON : AS_PATH;
    switch (treatment) {
    case AS_PATH:
        return scrub_path(scrubber, text);
    case AS_TYPE:
        return scrub_type(text);
    case AS_WORDS:
        return scrub_words(scrubber, text);
    case AS_FUNCTION:
        return record->site.traits & SITE_OF_MPI ? text : alias_of_path(scrubber->aliases, text);
    case AS_REASON:
        return text_of("(withheld)");
    default:
        return (struct text){0};
    }
}

static const struct rule *rule_for(enum record_kind kind, size_t at)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].kind == kind && rules[i].at == at)
            return &rules[i];
    return NULL;
}

bool scrub_knows_field(enum record_kind kind, size_t at)
{
    return rule_for(kind, at);
}

static void scrub_other(struct scrubber *scrubber, const struct record *record)
{
    const struct other_field *fields = other_fields[record->kind];
    for (int i = 0; i < OTHER_FIELDS_MAX && fields[i].at; i++) {
        size_t at = fields[i].at;
        const struct rule *rule = rule_for(record->kind, at);
        if (rule && fields[i].is_text)
            TEXT_AT(&scrubber->record, at) =
                scrub_text(scrubber, record, rule->treatment, TEXT_AT(record, at));
        else if (rule && (rule->treatment == KEEP ||
                          (rule->treatment == AS_DETAIL && record->last_look.reason != LOOK_CRASH)))
            NUMBER_AT(&scrubber->record, at) = NUMBER_AT(record, at);
        else if (rule && rule->treatment == AS_KEY)
            NUMBER_AT(&scrubber->record, at) =
                alias_of_key(scrubber->aliases, (int64_t)NUMBER_AT(record, at));
    }
}

/* An argument that the kernel ignores holds whatever its register did, maybe part of a name. */
static int64_t scrub_number(enum argument_type type, int64_t value)
{
    switch (type) {
    case ARG_NONE:
    case ARG_HEX:
    case ARG_ADDRESS:
    case ARG_MESSAGE_FLAGS:
        return 0;
    case ARG_BUFFER: /* an earlier tracer may not have known the call, and kept the address */
    case ARG_TIMEOUT:
    case ARG_MESSAGE:
        return value != 0;
    case ARG_MODE:
        return value & (S_IFMT | ALLPERMS);
    case ARG_FCNTL_VALUE:
        return (uint64_t)value < 1 << 24 ? value : 0;
    default:
        return value;
    }
}

static struct text first_bytes(struct text text, size_t size)
{
    return text.size < size ? (struct text){0} : (struct text){text.data, size};
}

/* Field by field, since the padding holds old bytes of the app's stack. */
static struct text scrub_lock(struct scrubber *scrubber, struct text text)
{
    struct flock given, *lock = &scrubber->lock;
    if (text.size < sizeof given)
        return (struct text){0};
    memcpy(&given, text.data, sizeof given);
    lock->l_type = given.l_type;
    lock->l_whence = given.l_whence;
    lock->l_start = given.l_start;
    lock->l_len = given.l_len;
    return (struct text){(const char *)lock, sizeof *lock};
}

static struct text scrub_argument_text(struct scrubber *scrubber, enum argument_type type,
                                       struct text text)
{
    switch (type) {
    case ARG_OFFSET_POINTER:
        return first_bytes(text, sizeof(int64_t));
    case ARG_OPEN_HOW:
        return first_bytes(text, 3 * sizeof(uint64_t));
    case ARG_STAT:
    case ARG_STATX:
        return first_bytes(text, sizeof(struct file_status));
    case ARG_LOCK:
    case ARG_FCNTL_VALUE:
        return scrub_lock(scrubber, text);
    default:
        return scrub_path(scrubber, text);
    }
}

static void scrub_arguments(struct scrubber *scrubber, const struct call_record *call)
{
    static const uint8_t of_request[CALL_ARGUMENTS] = {ARG_HEX, ARG_LONG, ARG_NONE,
                                                       ARG_INT, ARG_SIZE, ARG_LONG};
    const uint8_t *types =
        call->flags & CALL_REQUEST ? of_request : syscall_row(call->number)->arguments;
    struct call_record *scrubbed = &scrubber->record.call;
    for (int i = 0; i < CALL_ARGUMENTS; i++) {
        scrubbed->arguments[i] = types[i] == ARG_OWNER
                                     ? alias_of_id(scrubber->aliases, call->arguments[i])
                                     : scrub_number(types[i], call->arguments[i]);
        if (call->texts[i].data)
            scrubbed->texts[i] = scrub_argument_text(scrubber, types[i], call->texts[i]);
    }
    if (syscall_row(call->number)->traits & TRAIT_OWNER_RESULT && call->result >= 0)
        scrubbed->result = alias_of_id(scrubber->aliases, call->result);
}

static void scrub_call(struct scrubber *scrubber, const struct call_record *call)
{
    scrubber->record.call = (struct call_record){.number = call->number,
                                                 .id = call->id,
                                                 .flags = call->flags,
                                                 .duration = call->duration,
                                                 .result = call->result,
                                                 .fd = call->fd,
                                                 .transfer = call->transfer,
                                                 .offset = call->offset,
                                                 .bytes = call->bytes,
                                                 .file = call->file,
                                                 .request = call->request,
                                                 .latency = call->latency,
                                                 .path = scrub_path(scrubber, call->path)};
    if (call->number < LIBRARY_CALL_NUMBERS) {
        scrub_arguments(scrubber, call);
        return;
    }
    memcpy(scrubber->record.call.arguments, call->arguments, sizeof call->arguments);
    /* Any other function may return a user's id, or a character of a file. */
    if (!(call->flags & CALL_OF_MPI))
        scrubber->record.call.result = UNKNOWN;
}

const struct record *scrub(struct scrubber *scrubber, const struct record *record)
{
    scrubber->record = (struct record){.kind = record->kind,
                                       .time = record->time,
                                       .process = record->process,
                                       .pid = record->pid,
                                       .tid = record->tid};
    if (record_is_call(record))
        scrub_call(scrubber, &record->call);
    else
        scrub_other(scrubber, record);
    return &scrubber->record;
}
