BENCHMARKS += bench-stacks

bench-stacks: $(BUILD)/test/workloads/mpi/staged_job.mpich
	BUILD=$(BUILD) test/bench/stacks $(WORK)
