#pragma once

/* A symbol as its source spells it: C++ and Fortran names decoded, without a version or a
 * compiler's suffix such as ".isra.0". For the caller to free. */
char *readable_name(const char *symbol);
