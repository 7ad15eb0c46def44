# The recorder is a flat image. The user's CFLAGS must not reach it.
IN_APP_FLAGS := -std=c11 -D_GNU_SOURCE $(INCLUDES) -O2 -fvisibility=hidden $(IN_APP_CPU_FLAGS) \
	-fno-stack-protector -fno-strict-aliasing -U_FORTIFY_SOURCE
RECORDER_FLAGS := $(IN_APP_FLAGS) -fpie -ffreestanding -fbuiltin -fno-asynchronous-unwind-tables \
	-fno-jump-tables $(RECORDER_CPU_FLAGS)

tool_of_compiler = $(shell $(CC) -print-prog-name=$(1))
RECORDER_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tracer/recorder/*.c))

$(RECORDER_OBJECTS): $(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(RECORDER_FLAGS) $(WARNINGS) -MMD -MP -c -o $@ $<

$(BUILD)/tracer/recorder/entry.o: tracer/arch/$(ARCH)/recorder_entry.S
	@mkdir -p $(@D)
	$(CC) $(INCLUDES) -MMD -MP -c -o $@ $<

$(BUILD)/recorder.bin: tracer/recorder/recorder.ld $(BUILD)/tracer/recorder/entry.o $(RECORDER_OBJECTS)
	$(call tool_of_compiler,ld) -Ttext=$(RECORDER_LINK_ADDRESS) -e $(RECORDER_LINK_ADDRESS) -o $(@:.bin=.elf) -T $^
	$(call tool_of_compiler,objcopy) -O binary $(@:.bin=.elf) $@

$(BUILD)/tracer/arch/$(ARCH)/recorder_image.o: $(BUILD)/recorder.bin
$(BUILD)/tracer/arch/$(ARCH)/recorder_image.o: SOURCE_FLAGS += -Wa,-I$(BUILD)

# The interposer is a shared object without a C library, which must leave vector registers alone.
INTERPOSER_SOURCES := tracer/arch/$(ARCH)/interposer_entry.S $(wildcard tracer/interposer/*.c)
INTERPOSER_HEADERS := $(wildcard tracer/arch/$(ARCH)/*.h tracer/interposer/*.h) tracer/shared/slots.h tracer/shared/python_layout.h \
	tracer/arch/interposer_entry.h filters/mpi_function.h common/format/library_call.h common/format/record.h
INTERPOSER_FLAGS := $(IN_APP_FLAGS) -flto -fPIC -ftls-model=initial-exec -fasynchronous-unwind-tables \
	-shared -nostdlib -Wl,-z,defs,-z,norelro,--eh-frame-hdr

$(BUILD)/interposer.so: $(INTERPOSER_SOURCES) $(INTERPOSER_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(INTERPOSER_FLAGS) $(WARNINGS) -o $@ $(INTERPOSER_SOURCES)

$(BUILD)/tracer/library/loader.o: $(BUILD)/interposer.so
$(BUILD)/tracer/library/loader.o: SOURCE_FLAGS += -Wa,-I$(BUILD)
