BENCHMARKS += bench-replay

bench-replay: $(BUILD)/test/workloads/io_loop
	BUILD=$(BUILD) test/bench/replay $(WORK)
