# For code that runs inside the app.
IN_APP_CPU_FLAGS := -mgeneral-regs-only -fcf-protection=none
CPU_LIBRARIES := -lZydis
RECORDER_LINK_ADDRESS := $(shell sed -n 's/^.define RECORDER_ADDRESS //p' tracer/shared/arch/x86_64/cpu_memory.h)
