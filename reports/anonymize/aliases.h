/* Stand-ins for names, made under a random key that lives only as long as this object.
 * Equal names get equal aliases, and different names different ones. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"
#include "common/base/text.h"

struct aliases;

/* Returns NULL if the kernel gives no random bytes. */
struct aliases *aliases_create(struct error *error);
/* Accepts NULL. */
void aliases_destroy(struct aliases *aliases);

/* Aliases end with a NUL, and last as long as the object. */

/* Letters, and then a number if the name has digits. Names that differ only in their digits get the
 * same letters, so the files of an N-N job still belong together. */
const char *alias_of_word(struct aliases *aliases, struct text word);
/* Keeps slashes, "." and "..". An absent path stays absent. */
struct text alias_of_path(struct aliases *aliases, struct text path);
/* For a user or group. Keeps -1, which means none. */
int64_t alias_of_id(struct aliases *aliases, int64_t id);
/* For a hash: the first becomes 1, and so on. 0 stays. */
int64_t alias_of_key(struct aliases *aliases, int64_t key);
