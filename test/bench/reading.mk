BENCHMARKS += bench-reading
# The largest run's text takes 1.1 GB there.
READING_DIRECTORY ?= /dev/shm

bench-reading: $(BUILD)/test/tools/make_run
	$(BUILD)/test/bench/reading $(BUILD)/test/tools/make_run $(READING_DIRECTORY)
