/* Words as a shell would take them. */
#pragma once

/* Both give one line, which the caller frees. */
char *shell_quote(const char *word);
char *shell_join(char *const *list);
