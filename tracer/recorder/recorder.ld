/* One flat, read-only image. The Makefile gives the address. */
SECTIONS {
    .text : { *(.entry) *(.text*) *(.rodata*) }
    .data : { *(.data*) *(.bss*) }
    /DISCARD/ : { *(.eh_frame*) *(.note*) *(.comment) }
}
ASSERT(SIZEOF(.text) <= 0x2000, "the recorder outgrew RECORDER_CODE_SIZE")
ASSERT(SIZEOF(.data) == 0, "the recorder can have no variables")
