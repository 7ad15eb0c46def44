# Programs whose library calls are traced. Their lines depend on the flags, so the user's do not apply.
CALLS := $(BUILD)/test/workloads/calls
for_both_mpis = $(foreach mpi,openmpi mpich,$(addprefix $(CALLS)/,$(addsuffix .$(mpi),$(1))))
test-programs: $(call for_both_mpis,messages stripped_messages stuck ring ring_f08) \
	$(addprefix $(CALLS)/,libcallee.so callers callers.no_plt callers.no_pie callers.asan thrower sessions.mpich)
CALLS_FLAGS = $(STACK_FLAGS) -g
with_callee = -L$(CALLS) -lcallee -Wl,-rpath,'$$ORIGIN' -lm
calls_flags.no_plt := -fno-plt $(if $(filter x86_64,$(ARCH)),-fcf-protection) -Wl,-z,now
calls_flags.no_pie := -fno-pie -no-pie
calls_flags.asan := -fsanitize=address

$(CALLS)/libcallee.so: test/workloads/calls/callee.c test/workloads/calls/callee.h
	@mkdir -p $(@D)
	gcc $(CALLS_FLAGS) -O2 -shared -fPIC -o $@ $<

$(CALLS)/callers: test/workloads/calls/callers.c $(CALLS)/libcallee.so
	gcc $(CALLS_FLAGS) -O2 -o $@ $< $(with_callee)

$(CALLS)/callers.%: test/workloads/calls/callers.c $(CALLS)/libcallee.so
	gcc $(CALLS_FLAGS) -O2 $(calls_flags.$*) -o $@ $< $(with_callee)

$(CALLS)/thrower: test/workloads/calls/thrower.cc $(CALLS)/libcallee.so
	g++ -I. -Wall -Wextra -O1 -g -pthread -o $@ $< $(with_callee)

$(CALLS)/messages.%: test/workloads/calls/messages.c
	@mkdir -p $(@D)
	mpicc.$* $(CALLS_FLAGS) -O0 -o $@ $<

$(CALLS)/stripped_messages.%: $(CALLS)/messages.%
	strip --strip-debug -o $@ $<

$(CALLS)/stuck.%: test/workloads/calls/stuck.c
	@mkdir -p $(@D)
	mpicc.$* $(CALLS_FLAGS) -O0 -o $@ $<

$(CALLS)/ring.%: test/workloads/calls/ring.F90
	@mkdir -p $(@D)
	mpifort.$* -O0 -g -o $@ $<

$(CALLS)/ring_f08.%: test/workloads/calls/ring.F90
	@mkdir -p $(@D)
	mpifort.$* -O0 -g -DF08 -o $@ $<

$(CALLS)/sessions.mpich: test/workloads/calls/sessions.c
	@mkdir -p $(@D)
	mpicc.mpich $(CALLS_FLAGS) -O0 -o $@ $<
