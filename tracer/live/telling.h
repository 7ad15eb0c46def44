#pragma once

/* Prints on the rank's stderr, and gives the launcher a moment to read it: one that learns of a
 * failure first may never show it. */
void tell_through_launcher(const char *text);
