#pragma once

/* The path of the mpicc that belongs to `launcher`, for the caller to free. Links in it are not
 * resolved: Open MPI's wrappers are one program that looks at its name. NULL if there is none. */
char *mpi_compiler_for(const char *launcher);
