BENCHMARKS += bench-clocks

.PHONY: bench-clocks
bench-clocks: all $(BUILD)/test/workloads/take_turns
	BUILD=$(BUILD) test/bench/clocks
