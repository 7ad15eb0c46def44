#pragma once

#include "common/base/error.h"

/* Tries to trace a child, so that a host that forbids it is found once, before the job starts, and
 * not by every rank. The error gives the remedy. Returns 0 or -1. */
int ptrace_check(struct error *error);
/* Describes why PTRACE_SEIZE failed with errno `cause`, and the remedy. Returns -1. */
int ptrace_explain_denial(int cause, struct error *error);
/* 0 without Yama. */
long ptrace_yama_scope(void);
/* The pid of the process that traces this one, or 0. */
long ptrace_own_tracer(void);
