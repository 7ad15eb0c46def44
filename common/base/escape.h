/* Any bytes as one word of plain ASCII, with %XX for the rest. Such a word is valid in JSON, and
 * survives the launchers' program files, which have comments but no quoting. */
#pragma once

/* For the caller to free. */
char *word_escape(const char *bytes);
/* Undoes word_escape in place, and returns `word`. */
char *word_unescape(char *word);
