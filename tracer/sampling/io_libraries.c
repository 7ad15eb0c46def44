#include "tracer/sampling/io_libraries.h"

#include <fnmatch.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/format/library_call.h"
#include "tracer/shared/slots.h"
#include "tracer/stacks/symbol_list.h"

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

static unsigned traits_of_function(const struct loaded_module *module, uint64_t offset)
{
    struct symbol_list list = symbol_list_of(module->elf, SHT_DYNSYM);
    for (size_t i = 0; i < list.count; i++) {
        const char *name = offset - list.symbols[i].st_value < list.symbols[i].st_size
                               ? symbol_list_name(&list, i)
                               : NULL;
        if (name && matches("_IO_*", name))
            return THROUGH_STDIO;
        if (name && matches("*[Ff]ile_?(i)@(read|write)*", name))
            return THROUGH_MPI_IO | (matches("*_@(all|ordered)*", name) ? THROUGH_COLLECTIVE : 0);
    }
    return 0;
}

enum code_owner code_owner_of(const struct loaded_module *module, uint64_t offset, unsigned *traits)
{
    static const struct {
        const char *names;
        enum code_owner owner;
        unsigned traits;
        bool has_telling_functions;
    } libraries[] = {
        {"@(libc|libpthread|librt|libdl|ld|ld-linux*|ld-musl*)[.-]*", CODE_OF_C_LIBRARY, 0, true},
        {"lib@(gfortran|ifcore|ifcoremt|flang|flangrti|nvf|f|fi|u).so*", CODE_OF_LIBRARY,
         THROUGH_FORTRAN, false},
        {"libhdf5*", CODE_OF_LIBRARY, THROUGH_HDF5, false},
        {"mca_fcoll_*", CODE_OF_LIBRARY, THROUGH_MPI_IO | THROUGH_COLLECTIVE, false},
        {"@(libmpi|libopen_mpi|libmca_|mca_|libromio)*", CODE_OF_LIBRARY, 0, true},
        {"lib@(stdc++|c++|gcc_s|aio|uring|uring-ffi|z|bz2|lzma|zstd|sqlite3|cfitsio|ffi|asan|tsan)."
         "so*",
         CODE_OF_LIBRARY, 0, false},
        {"lib@(netcdf|pnetcdf|adios|cgns|silo|exodus|pio|darshan|open-pal|open-rte|python)*",
         CODE_OF_LIBRARY, 0, false},
    };
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        if (!matches(libraries[i].names, basename(module->path)))
            continue;
        *traits |= libraries[i].traits;
        *traits |= libraries[i].has_telling_functions ? traits_of_function(module, offset) : 0;
        return libraries[i].owner;
    }
    bool is_ours = strstr(module->path, INTERPOSER_NAME);
    return is_ours || script_is_installed(module->path) ? CODE_OF_LIBRARY : CODE_OF_USER;
}

bool script_is_installed(const char *path)
{
    return path[0] == '<' ? strncmp(path, "<frozen", strlen("<frozen")) == 0
                          : strstr(path, "/lib/python3") || strstr(path, "/lib64/python3") ||
                                strstr(path, "-packages/");
}
