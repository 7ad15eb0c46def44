# The recorder is a flat image for a fixed address. The user's CFLAGS must not reach it.
RECORDER := tracer/arch/x86_64/recorder
RECORDER_FLAGS := -std=c11 -D_GNU_SOURCE -I. -O2 -fpie -fvisibility=hidden -ffreestanding \
	-fbuiltin -mgeneral-regs-only -fno-stack-protector -fcf-protection=none \
	-fno-asynchronous-unwind-tables -fno-jump-tables -fno-strict-aliasing -U_FORTIFY_SOURCE
RECORDER_ADDRESS := $(shell sed -n 's/^.define RECORDER_ADDRESS //p' tracer/fast/ring.h)

$(BUILD)/$(RECORDER)/%.o: $(RECORDER)/%.c
	@mkdir -p $(@D)
	$(CC) $(RECORDER_FLAGS) $(WARNINGS) -MMD -MP -c -o $@ $<

$(BUILD)/$(RECORDER)/%.o: $(RECORDER)/%.S
	@mkdir -p $(@D)
	$(CC) -I. -MMD -MP -c -o $@ $<

$(BUILD)/recorder.bin: $(RECORDER)/recorder.ld $(BUILD)/$(RECORDER)/entry.o $(BUILD)/$(RECORDER)/record.o
	$(LD) --oformat binary -Ttext=$(RECORDER_ADDRESS) -o $@ -T $^

$(BUILD)/tracer/arch/x86_64/recorder_image.o: $(BUILD)/recorder.bin
$(BUILD)/tracer/arch/x86_64/recorder_image.o: SOURCE_FLAGS += -Wa,-I$(BUILD)

# The interposer is a shared object without a C library, which must leave vector registers alone.
INTERPOSER_SOURCES := tracer/arch/x86_64/interposer/entry.S $(wildcard tracer/interposer/*.c)
INTERPOSER_HEADERS := $(wildcard tracer/arch/x86_64/interposer/*.h tracer/interposer/*.h) \
	tracer/library/shared.h filters/mpi_function.h common/format/library_call.h common/format/record.h
INTERPOSER_FLAGS := -std=c11 -D_GNU_SOURCE -I. -O2 -flto -fPIC -fvisibility=hidden -mgeneral-regs-only \
	-ftls-model=initial-exec -fno-stack-protector -fcf-protection=none -fasynchronous-unwind-tables \
	-fno-strict-aliasing -U_FORTIFY_SOURCE -shared -nostdlib -Wl,-z,defs,-z,norelro,--eh-frame-hdr

$(BUILD)/interposer.so: $(INTERPOSER_SOURCES) $(INTERPOSER_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(INTERPOSER_FLAGS) $(WARNINGS) -o $@ $(INTERPOSER_SOURCES)

$(BUILD)/tracer/library/loader.o: $(BUILD)/interposer.so
$(BUILD)/tracer/library/loader.o: SOURCE_FLAGS += -Wa,-I$(BUILD)
