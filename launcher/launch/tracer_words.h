/* The words that go before each rank's program. */
#pragma once

#include "common/format/capture_settings.h"
#include "common/launch/settings.h"
#include "launcher/launch/words.h"

/* Adds the absolute path of the tracer that is installed beside us, and its settings, after
 * checking them. They depend on no file, and are escaped.
 * Returns 0 or -1; release the words either way. */
int tracer_words_add_settings(struct words *words, const struct capture_settings *capture,
                              const struct watch_settings *watch, struct error *error);
/* Adds one more setting. */
void tracer_words_add_value(struct words *words, const char *option, const char *value);
/* Adds only the tracer's path. Returns 0 or -1. */
int tracer_words_add_path(struct words *words, struct error *error);
