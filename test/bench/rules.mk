# test/bench/NAME.c is a program that links our code. test/bench/NAME.mk adds a target to BENCHMARKS.
BENCH_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard test/bench/*.c))
BENCHMARKS :=
include $(sort $(filter-out %/rules.mk,$(wildcard test/bench/*.mk)))

.PHONY: bench bench-programs $(BENCHMARKS)
bench-programs: all $(BENCH_PROGRAMS)
$(BENCHMARKS): bench-programs

# One at a time, even under -j, or they would measure each other.
bench: bench-programs
	@for benchmark in $(BENCHMARKS); do \
	    echo "== $$benchmark"; $(MAKE) --no-print-directory -s $$benchmark || exit; \
	done

$(BENCH_PROGRAMS): %: %.o $$(TEST_SUPPORT) $$(ALL_ARCHIVES)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)
