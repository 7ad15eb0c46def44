# The same workloads built in other ways, and those in special/ that need rules of their own.
WORKLOAD_VARIANTS := $(addprefix $(BUILD)/test/workloads/,offsets.static io_loop.static crowds.static crowds.musl \
	crowds.asan crowds.32bit plugin.so profiler.so stale_lookups.so cancel uring)
BUILD_WORKLOAD = @mkdir -p $(@D); $(1) -std=c11 -D_GNU_SOURCE -I. $(WARNINGS) -O2 -g -pthread -o $@ $<
32_bit_compiler.x86_64 := i686-linux-gnu-gcc
32_bit_compiler.aarch64 := arm-linux-gnueabihf-gcc

test-programs: $(WORKLOAD_VARIANTS)
$(WORKLOAD_VARIANTS): test/workloads/scenario.h

$(BUILD)/test/workloads/%.static: test/workloads/%.c
	$(call BUILD_WORKLOAD,$(CC) -static)

$(BUILD)/test/workloads/%.musl: test/workloads/%.c
	$(call BUILD_WORKLOAD,musl-gcc -static)

$(BUILD)/test/workloads/%.asan: test/workloads/%.c
	$(call BUILD_WORKLOAD,gcc -fsanitize=address)

$(BUILD)/test/workloads/%.32bit: test/workloads/%.c
	$(call BUILD_WORKLOAD,$(32_bit_compiler.$(ARCH)) -static)

$(BUILD)/test/workloads/%.so: test/workloads/special/%.c
	$(call BUILD_WORKLOAD,$(CC) -shared -fPIC)

$(BUILD)/test/workloads/cancel: test/workloads/special/cancel.cc
	@mkdir -p $(@D)
	$(CXX) -Wall -Wextra $(if $(STRICT),-Werror) -O2 -g -pthread -o $@ $<

$(BUILD)/test/workloads/uring: test/workloads/special/uring.c
	$(call BUILD_WORKLOAD,$(CC)) -luring
