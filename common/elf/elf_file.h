/* Opening ELF files, for libelf and libdw. */
#pragma once

#include <libelf.h>
#include <stdbool.h>

/* Maps a regular file, keeping no descriptor. Returns NULL unless it is ELF. End with elf_end. */
Elf *elf_file_open(const char *path);
/* The same for an image in memory, which must outlive the result. */
Elf *elf_file_of_image(char *image, size_t size);
/* In hex, or empty; for the caller to free. Accepts NULL. */
char *elf_file_build_id(Elf *elf);
/* Whether it holds DWARF itself. Accepts NULL. */
bool elf_file_has_debug_info(Elf *elf);
/* Whether it is linked directly to a library whose name matches the shell pattern. */
bool elf_file_needs(Elf *elf, const char *pattern);
