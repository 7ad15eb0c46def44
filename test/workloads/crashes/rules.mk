# Programs that fail. Their walkbacks depend on the flags, so the user's do not apply.
CRASH_PROGRAMS := $(addprefix $(BUILD)/test/workloads/crashes/,failing.openmpi failing.mpich)
test-programs: $(CRASH_PROGRAMS)

$(BUILD)/test/workloads/crashes/failing.%: test/workloads/crashes/failing.c test/workloads/scenario.h
	@mkdir -p $(@D)
	mpicc.$* $(STACK_FLAGS) -O0 -g -o $@ $<
