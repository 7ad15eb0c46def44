BENCHMARKS += bench-instructions

bench-instructions:
	$(BUILD)/test/bench/instructions
