#pragma once

/* Defines `name`, a file's bytes and then a NUL, and `name_end`, which points at that NUL.
 * The folder's rules.mk must make the object depend on the file. */
#define EMBED_FILE(name, path)                                                                     \
    __asm__(".pushsection .rodata\n.balign 16\n" #name ":\n.incbin \"" path "\"\n" #name           \
            "_end:\n.byte 0\n.popsection");                                                        \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                               \
    __attribute__((visibility("hidden"))) extern const char name[], name##_end[]
