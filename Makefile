BUILD ?= build
CFLAGS ?= -O2 -g
# The include path chooses the CPU: that of the compiler, named as `uname -m` has it.
ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
INCLUDES := -I. -Ifilters/arch/$(ARCH) -Itracer/shared/arch/$(ARCH) -Itracer/arch/$(ARCH)
ifeq ($(wildcard tracer/arch/$(ARCH)/cpu.mk),)
$(error lanltrace has no port to this compiler's CPU, "$(ARCH)": see tracer/arch/)
endif
include tracer/arch/$(ARCH)/cpu.mk

MSGPACK := $(shell pkg-config --exists msgpack-c && echo msgpack-c || echo msgpack)
PACKAGES := libseccomp libpcre2-8 libuv $(MSGPACK) libzstd libdeflate jansson nettle libdw
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wpointer-arith -Wundef -Wvla $(if $(STRICT),-Werror)
SOURCE_FLAGS := -std=c11 -D_GNU_SOURCE $(INCLUDES) -I$(BUILD) $(shell pkg-config --cflags $(PACKAGES))
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -pthread -MMD -MP
LIBRARIES := -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES)) $(CPU_LIBRARIES) -lstdc++ -lm -lrt -ldl -pthread

# Not linked into either program: the first two run inside the app, and mpicc builds the probe.
STANDALONE := tracer/recorder/% tracer/interposer/% skew/probe/%
found = $(shell find $(1) -name '*.c' \( -path '*/arch/$(ARCH)/*' -o ! -path '*/arch/*' \))
sources = $(filter-out $(STANDALONE) %/main.c,$(sort $(call found,$(1))))
objects = $(patsubst %.c,$(BUILD)/%.o,$(call sources,$(1)))
archives = $(patsubst %,$(BUILD)/lib%.a,$(1))

PROGRAMS := $(patsubst launcher/main.c,$(BUILD)/bin/lanltrace,$(wildcard launcher/main.c)) \
	$(patsubst tracer/main.c,$(BUILD)/bin/lanltrace-tracer,$(wildcard tracer/main.c))

.PHONY: all clean print-source-flags
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

all: $(PROGRAMS)

$(BUILD)/bin/lanltrace: $(BUILD)/launcher/main.o $(call archives,launcher replay aggregator reports skew filters common)
$(BUILD)/bin/lanltrace-tracer: $(BUILD)/tracer/main.o $(call archives,tracer filters common)
$(PROGRAMS):
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/lib%.a: $$(call objects,$$*)
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

print-source-flags:
	@echo $(SOURCE_FLAGS)

clean:
	rm -rf $(BUILD)

# Each folder's own rules: embedded files, installation, tests, benchmarks.
include $(sort $(wildcard */rules.mk)) $(sort $(shell find test -mindepth 2 -name rules.mk))
-include $(shell find $(BUILD) -path $(BUILD)/kernels -prune -o -type f -name '*.d' -print 2>/dev/null)
