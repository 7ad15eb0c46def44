#pragma once

/* Marks all but stdin, stdout and stderr close-on-exec. Whoever gave us a pipe waits for each of
 * its holders, so a program that may outlive us must not inherit one. */
void descriptors_withhold_from_programs(void);
