#pragma once

/* The path of the mpicc that belongs to `launcher` or, where that is no part of an MPI, to
 * `program`, which may be NULL. For the caller to free. Links in it are not
 * resolved: Open MPI's compilers are one program that looks at its name. NULL if there is none. */
char *mpi_compiler_for(const char *launcher, const char *program);
