#include "common/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 3, 0))) static int describe(struct error *error, const char *cause,
                                                          const char *format, va_list arguments)
{
    size_t length = vsnprintf(error->text, sizeof error->text, format, arguments);
    if (cause && length < sizeof error->text)
        snprintf(error->text + length, sizeof error->text - length, ": %.1000s", cause);
    return -1;
}

int error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(error, NULL, format, arguments);
    va_end(arguments);
    return -1;
}

int error_set_errno(struct error *error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    describe(error, strerror(cause), format, arguments);
    va_end(arguments);
    errno = cause;
    return -1;
}

int error_add_context(struct error *error, const char *format, ...)
{
    struct error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    describe(error, cause.text, format, arguments);
    va_end(arguments);
    return -1;
}

void tell_user(const char *format, ...)
{
    char message[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "lanltrace: %s\n", message);
}
