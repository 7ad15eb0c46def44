#pragma once

#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __aarch64__
#include "test/workloads/arch/aarch64.h"
#else
#include "test/workloads/arch/x86_64.h"
#endif
