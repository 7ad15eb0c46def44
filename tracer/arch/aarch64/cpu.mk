# For code that runs inside the app.
IN_APP_CPU_FLAGS := -mgeneral-regs-only -mbranch-protection=none -mno-outline-atomics
# The recorder need not save what it never touches. The kernel hides x7 at some stops.
RECORDER_CPU_FLAGS := -fomit-frame-pointer $(addprefix -ffixed-x,7 18 19 20 21 22 23 24 25 26 27 28 29)
# Its code works at any address.
RECORDER_LINK_ADDRESS := 0
