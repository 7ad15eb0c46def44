BENCHMARKS += bench-transport

bench-transport:
	$(BUILD)/test/bench/aggregator_load
	$(BUILD)/test/bench/sender_cost

# Not part of `make bench`: it starts some 2,800 processes.
.PHONY: bench-scale
bench-scale: all $(BUILD)/test/workloads/mpi/staged_job.mpich
	BUILD=$(BUILD) test/bench/scale
