BENCHMARKS += bench-calls

bench-calls: $(BUILD)/test/workloads/calls/callers $(BUILD)/test/workloads/mpi/to_self.mpich
	BUILD=$(BUILD) test/bench/calls $(WORK)
