# test/unit/NAME.c is a cmocka program, test/support/tools/NAME.c a test's helper that links our code,
# test/workloads/NAME.c a program to trace, and test/workloads/mpi/NAME.c one for each MPI.
ALL_ARCHIVES := $(call archives,launcher replay aggregator reports skew tracer filters common)
built_from = $(patsubst %.c,$(BUILD)/%$(2),$(wildcard $(1)/*.c))
UNIT_TESTS := $(call built_from,test/unit) $(call built_from,test/unit/arch/$(ARCH))
TEST_TOOLS := $(call built_from,test/support/tools)
WORKLOADS := $(call built_from,test/workloads)
MPI_WORKLOADS := $(foreach mpi,openmpi mpich,$(call built_from,test/workloads/mpi,.$(mpi)))
TEST_SUPPORT := $(call built_from,test/support,.o)

.PHONY: test test-programs test-cpython
test-programs: all $(UNIT_TESTS) $(TEST_TOOLS) $(WORKLOADS) $(MPI_WORKLOADS)

test: test-programs
	BUILD=$(BUILD) test/run

test-cpython: all
	BUILD=$(BUILD) test/cpython

$(UNIT_TESTS): %: %.o $(TEST_SUPPORT) $(ALL_ARCHIVES)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES) -lcmocka

$(TEST_TOOLS): %: %.o $(TEST_SUPPORT) $(ALL_ARCHIVES)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(WORKLOADS): %: %.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< -pthread

$(BUILD)/test/workloads/mpi/%.openmpi: test/workloads/mpi/%.c
	@mkdir -p $(@D)
	mpicc.openmpi $(SOURCE_FLAGS) $(WARNINGS) $(CFLAGS) -o $@ $<

$(BUILD)/test/workloads/mpi/%.mpich: test/workloads/mpi/%.c
	@mkdir -p $(@D)
	mpicc.mpich $(SOURCE_FLAGS) $(WARNINGS) $(CFLAGS) -o $@ $<
