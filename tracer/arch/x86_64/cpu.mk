# For code that runs inside the app.
IN_APP_CPU_FLAGS := -mgeneral-regs-only -fcf-protection=none
CPU_LIBRARIES := -lZydis
