BENCHMARKS += bench-reading bench-report
# The largest run's text takes 1.1 GB there.
READING_DIRECTORY ?= /dev/shm

bench-reading bench-report: $(BUILD)/test/support/tools/make_run
	$(BUILD)/test/bench/reading $(@:bench-%=%) $(BUILD)/test/support/tools/make_run $(READING_DIRECTORY)
