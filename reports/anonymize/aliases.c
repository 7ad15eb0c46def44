#include "reports/anonymize/aliases.h"

#include <inttypes.h>
#include <nettle/hmac.h>
#include <stdlib.h>
#include <sys/random.h>

#include "common/base/digest.h"
#include "common/base/memory.h"
#include "common/base/string_map.h"
#include "common/format/record.h"
#include "reports/analysis/name_family.h"

/* Without vowels they spell no word, and so hardly any name that was replaced. */
static const char alphabet[] = "bcdfghjkmnpqvwxz";

enum {
    LETTERS = 8,
    /* Short components grow. Two joined paths must still fit a record, or they would be cut. */
    PATH_SIZE_MAX = RECORD_TEXT_MAX / 2 - 64,
    FIRST_ID = 100000,
};

struct family {
    char letters[LETTERS + 1];
    uint64_t members;
};

struct aliases {
    struct hmac_sha256_ctx key;
    struct string_map families, letters_in_use, words, paths;
    struct int_map ids, keys;
    const struct string_entry *latest_path;
};

struct aliases *aliases_create(struct error *error)
{
    uint8_t key[SHA256_DIGEST_SIZE];
    if (getrandom(key, sizeof key, 0) != sizeof key) {
        error_set_errno(error, "cannot get a random key");
        return NULL;
    }
    struct aliases *aliases = allocate(sizeof *aliases);
    hmac_sha256_set_key(&aliases->key, sizeof key, key);
    explicit_bzero(key, sizeof key);
    return aliases;
}

void aliases_destroy(struct aliases *aliases)
{
    if (!aliases)
        return;
    explicit_bzero(&aliases->key, sizeof aliases->key);
    string_map_clear(&aliases->families, free);
    string_map_clear(&aliases->letters_in_use, NULL);
    string_map_clear(&aliases->words, free);
    string_map_clear(&aliases->paths, free);
    int_map_clear(&aliases->ids, NULL);
    int_map_clear(&aliases->keys, NULL);
    free(aliases);
}

static struct family *create_family(struct aliases *aliases, struct text name)
{
    struct family *family = allocate(sizeof *family);
    for (uint32_t attempt = 0;; attempt++) {
        struct digest digest;
        hmac_sha256_update(&aliases->key, sizeof attempt, (const uint8_t *)&attempt);
        hmac_sha256_update(&aliases->key, name.size, (const uint8_t *)name.data);
        TAKE_DIGEST(hmac_sha256_digest, &aliases->key, &digest);
        for (int i = 0; i < LETTERS; i++)
            family->letters[i] = alphabet[digest.bytes[i] % (sizeof alphabet - 1)];
        struct string_entry *use =
            string_map_enter(&aliases->letters_in_use, text_of(family->letters));
        if (!use->value)
            return use->value = family;
    }
}

static char *make_word(struct aliases *aliases, struct text word)
{
    struct buffer name = {0};
    buffer_room(&name, word.size);
    put_name_family(&name, word, '0');
    struct string_entry *entry =
        string_map_enter(&aliases->families, (struct text){name.data, name.size});
    buffer_release(&name);
    if (!entry->value)
        entry->value = create_family(aliases, entry->name);
    struct family *family = entry->value;
    return memchr(entry->name.data, '0', entry->name.size)
               ? format_string("%s%" PRIu64, family->letters, family->members++)
               : copy_string(family->letters);
}

const char *alias_of_word(struct aliases *aliases, struct text word)
{
    struct string_entry *entry = string_map_enter(&aliases->words, word);
    if (!entry->value)
        entry->value = make_word(aliases, word);
    return entry->value;
}

static char *make_path(struct aliases *aliases, struct text path)
{
    struct buffer alias = {0};
    for (size_t at = 0; at < path.size;) {
        struct text part = {path.data + at, path.size - at};
        const char *slash = memchr(part.data, '/', part.size);
        if (slash && alias.size < PATH_SIZE_MAX)
            part.size = slash == part.data ? 1 : (size_t)(slash - part.data);
        if (text_equal(part, text_of("/")) || text_equal(part, text_of(".")) ||
            text_equal(part, text_of("..")))
            put_bytes(&alias, part.data, part.size);
        else
            put_string(&alias, alias_of_word(aliases, part));
        at += part.size;
    }
    return buffer_take_string(&alias);
}

struct text alias_of_path(struct aliases *aliases, struct text path)
{
    if (!path.size)
        return path;
    if (!aliases->latest_path || !text_equal(aliases->latest_path->name, path)) {
        struct string_entry *entry = string_map_enter(&aliases->paths, path);
        if (!entry->value)
            entry->value = make_path(aliases, path);
        aliases->latest_path = entry;
    }
    return text_of(aliases->latest_path->value);
}

int64_t alias_of_key(struct aliases *aliases, int64_t key)
{
    if (!key)
        return 0;
    if (!int_map_get(&aliases->keys, key))
        int_map_put(&aliases->keys, key, (void *)(aliases->keys.count + 1));
    return (intptr_t)int_map_get(&aliases->keys, key);
}

int64_t alias_of_id(struct aliases *aliases, int64_t id)
{
    if (id == -1)
        return id;
    if (!int_map_get(&aliases->ids, (uint32_t)id))
        int_map_put(&aliases->ids, (uint32_t)id, (void *)(FIRST_ID + aliases->ids.count));
    return (intptr_t)int_map_get(&aliases->ids, (uint32_t)id);
}
