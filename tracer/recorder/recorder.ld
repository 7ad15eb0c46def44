/* One flat, read-only image. The Makefile gives the address. */
SECTIONS {
    .text : { *(.entry) *(.text*) *(.rodata*) }
    .data : { *(.data*) *(.bss*) }
    /DISCARD/ : { *(.eh_frame*) *(.note*) *(.comment) }
}
ASSERT(SIZEOF(.text) <= 0x4d00, "the recorder outgrew the room before its guards")
ASSERT(SIZEOF(.data) == 0, "the recorder can have no variables")
