# Optional: the guests are emulated, and take about an hour each. They need an x86-64 host.
GUEST := BUILD=$(BUILD) test/kernels/guest
GUEST_SUITES ?= portability site_code cpu events files fast_path unchanged kernels calls mpi_calls python launcher/stacks \
	traced_stacks crashes endings formats alone
IN_GUEST := env TEST_TIME_LIMIT=1500 test/run

.PHONY: test-kernels test-arm64 test-amd64 test-arm64-short
test-kernels:
	packaging/quickstart packages build test emulation kernels
	$(MAKE) -k -j1 test-arm64 test-amd64

test-arm64 test-amd64: test-%:
	+$(GUEST) $* make -s -j$$(nproc) test-programs bench-programs
	$(GUEST) $* run sh -c 'build/test/bench/instructions && $(IN_GUEST) $(GUEST_SUITES)'

SHORT_BUILD := $(abspath $(BUILD))/kernels/arm64-short/build
test-arm64-short:
	+$(GUEST) arm64-short make -s STRICT=1 all \
	    $(addprefix $(SHORT_BUILD)/test/,workloads/wakeups unit/portability unit/arch/aarch64/site_code)
	GUEST_TIME_LIMIT=600 $(GUEST) arm64-short run $(IN_GUEST) cpu portability site_code
