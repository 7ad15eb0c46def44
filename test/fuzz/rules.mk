# test/fuzz/NAME.c is a libFuzzer target. It may have a dictionary, NAME.dict, and seed inputs in
# NAME.seeds/. `make fuzz` runs each for FUZZ_SECONDS and keeps what it learns; `make fuzz-short`
# runs each for a fixed number of inputs from a fixed seed, or for 10 s. FUZZ=NAME picks targets.
FUZZ ?= $(basename $(notdir $(wildcard test/fuzz/*.c)))
FUZZ_SECONDS ?= 60
FUZZ_RUNS ?= 30000
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard test/fuzz/*.c))

# $(call run_fuzzers,CORPUS,FLAGS). An input that fails is left as CORPUS/NAME-crash-*.
run_fuzzers = for name in $(FUZZ); do \
	    mkdir -p $(1)/$$name; \
	    dictionary=$$(find test/fuzz -name $$name.dict -printf -dict=%p); \
	    $(FUZZ_BUILD)/test/fuzz/$$name $(2) -timeout=30 -artifact_prefix=$(1)/$$name- \
	        $$dictionary $(1)/$$name $$(find test/fuzz -name $$name.seeds) >$(1)/$$name.log 2>&1 \
	        || { grep -av ^\# $(1)/$$name.log | tail -n 80; exit 1; }; \
	    echo "$$name: $$(tail -n 1 $(1)/$$name.log)"; \
	done

.PHONY: fuzz fuzz-short fuzz-programs
fuzz: fuzz-programs
	@$(call run_fuzzers,$(FUZZ_BUILD)/corpus,-max_total_time=$(FUZZ_SECONDS))

fuzz-short: fuzz-programs
	@rm -rf $(FUZZ_BUILD)/short
	@$(call run_fuzzers,$(FUZZ_BUILD)/short,-seed=1 -runs=$(FUZZ_RUNS) -max_total_time=10)

fuzz-programs:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(FUZZ_CFLAGS)' $(FUZZ:%=$(FUZZ_BUILD)/test/fuzz/%)

$(FUZZERS): %: %.o $$(TEST_SUPPORT) $$(ALL_ARCHIVES)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBRARIES)
