BENCHMARKS += bench-overhead

bench-overhead: $(addprefix $(BUILD)/test/workloads/,io_loop io_loop.static under_seccomp \
		mpi/ping_pong.openmpi)
	BUILD=$(BUILD) test/bench/overhead $(WORK)
