/* Libraries describe a failure here and return it; only a command prints it. */
#pragma once

struct error {
    char text[1024];
};

/* Each returns -1, so that a caller can write `return error_set(...)`. */
int error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Appends ": " and the description of errno. */
int error_set_errno(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Puts context and ": " before the present text. */
int error_add_context(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Prints "lanltrace: MESSAGE\n" on stderr in one write, so that ranks do not interleave. */
void tell_user(const char *format, ...) __attribute__((format(printf, 1, 2)));
