#pragma once

/* Open MPI tells each rank its command in OMPI_COMMAND and OMPI_ARGV, which MPI_INFO_ENV shows.
 * Where they describe the tracer, makes them describe `command`, as they would untraced. */
void command_variables_restore(char *const *command);
