#pragma once

/* A symbol as its source spells it: C++ and Fortran names decoded, without a version or a
 * compiler's suffix such as ".isra.0". For the caller to free. */
char *readable_name(const char *symbol);
/* In place: without the standard library's inner namespaces and default template arguments. */
void shorten_cxx_name(char *name);
/* In place: a name that is too long for a line gets "..." for its template arguments, and then, if
 * need be, for its parameters. */
void abridge_cxx_name(char *name);
