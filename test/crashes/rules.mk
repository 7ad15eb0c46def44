# Programs that fail. Their walkbacks depend on the flags, so the user's do not apply.
CRASH_PROGRAMS := $(addprefix $(BUILD)/test/crashes/,failing.openmpi failing.mpich)
test-programs: $(CRASH_PROGRAMS)

$(BUILD)/test/crashes/failing.%: test/crashes/failing.c test/workloads/scenario.h
	@mkdir -p $(@D)
	mpicc.$* $(STACK_FLAGS) -O0 -g -o $@ $<
