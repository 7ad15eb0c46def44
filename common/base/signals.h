#pragma once

/* Batch systems send signals to every process of a job, and ours must outlast the job's own. So
 * this ignores all that can be, but SIGCHLD, and blocks none. A real fault still kills. */
void signals_outlast_all(void);
