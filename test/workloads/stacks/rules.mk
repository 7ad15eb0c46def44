# Programs whose stacks are sampled. Their trees depend on the flags, so the user's do not apply.
STACK_PROGRAMS := $(addprefix $(BUILD)/test/workloads/stacks/,hang.openmpi hang.mpich places.O0 places.O2 \
	places.nodebug places.static places.split unharmed cxx_names fortran_names \
	cxx_values fortran_values fortran_openmp fortran_output)
STACK_FLAGS = -std=c11 -D_GNU_SOURCE -I. $(WARNINGS) -pthread
stack_flags.O0 := -O0 -g
stack_flags.O2 := -O2 -g
stack_flags.nodebug := -O1 -fno-omit-frame-pointer -fno-inline
stack_flags.openmp := -O2 -fopenmp
stack_flags.static := -O0 -static

test-programs: $(STACK_PROGRAMS)
$(STACK_PROGRAMS): test/workloads/scenario.h | $(BUILD)/test/workloads/stacks

$(BUILD)/test/workloads/stacks:
	mkdir -p $@

$(BUILD)/test/workloads/stacks/hang.%: test/workloads/stacks/hang.c
	mpicc.$* $(STACK_FLAGS) -O0 -g -o $@ $<

$(BUILD)/test/workloads/stacks/places.split: $(BUILD)/test/workloads/stacks/places.O0
	objcopy --only-keep-debug $< $@.debug
	objcopy --strip-all --add-gnu-debuglink=$@.debug $< $@

$(addprefix $(BUILD)/test/workloads/stacks/places,.O0 .O2 .nodebug .static): test/workloads/stacks/places.c
	gcc $(STACK_FLAGS) $(stack_flags$(suffix $@)) -o $@ test/workloads/stacks/places.c

$(BUILD)/test/workloads/stacks/unharmed: test/workloads/stacks/unharmed.c
	$(CC) $(STACK_FLAGS) -O0 -g -o $@ $<

$(BUILD)/test/workloads/stacks/cxx_%: test/workloads/stacks/cxx_%.cc
	g++ -Wall -Wextra -O0 -g -o $@ $<

$(BUILD)/test/workloads/stacks/fortran_%: test/workloads/stacks/fortran_%.f90
	gfortran -Wall -O0 -g $(stack_flags.$*) -J$(@D) -o $@ $<
