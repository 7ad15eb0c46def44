BENCHMARKS += bench-overhead bench-whole bench-cores

bench-overhead: $(addprefix $(BUILD)/test/workloads/,io_loop io_loop.static under_seccomp \
		mpi/ping_pong.openmpi)
	BUILD=$(BUILD) test/bench/overhead $(WORK)

bench-whole: $(addprefix $(BUILD)/test/workloads/,call_loop under_seccomp)
	BUILD=$(BUILD) test/bench/programs $(WORK)

bench-cores: $(BUILD)/test/support/tools/make_run
	BUILD=$(BUILD) test/bench/cores
