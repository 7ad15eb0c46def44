#include "reports/call_sites/own_frame.h"

#include <fnmatch.h>

/* The tracer has left out the shared libraries. These are the same ones, linked into the program:
 * by their source files, and by their functions. */
#define LIBRARY_SOURCES                                                                            \
    "@(/usr/include/*|*/H5*.c|H5*.c|*romio*/*|*libgfortran/*|*sysdeps/*|?(*/)libio/*|*/src/mpi*/"  \
    "*|"                                                                                           \
    "*/ompi/*|*/libsrc*/*|*/libstdc++*/*|*/include/c++/*):+([0-9])"
#define LIBRARY_FUNCTIONS                                                                          \
    "@(_*|H5*|h5*|?(P)MPI*|?(p)mpi_*|ADIO*|nc_*|NC*|std::*|new_do_write|?(p)read*(v|64)|"          \
    "?(p)write*(v|64)|f@(read|write|open|open64|close|flush|puts|gets|printf|sync|seek)|"          \
    "?(v)printf|puts|open?(64)|close|lseek?(64)|exit)+0x*"

static bool matches(const char *pattern, const char *location)
{
    return fnmatch(pattern, location, FNM_EXTMATCH) == 0;
}

const char *site_own_location(const struct site *innermost)
{
    const char *first_unknown = NULL;
    const struct site *site = innermost;
    do {
        if (matches("*:+([0-9])", site->location)) {
            if (!matches(LIBRARY_SOURCES, site->location))
                return site->location;
        } else if (!first_unknown && !matches(LIBRARY_FUNCTIONS, site->location)) {
            first_unknown = site->location;
        }
    } while ((site = site->caller));
    return first_unknown ? first_unknown : innermost->location;
}
