/* A module's table of symbols, as its file has it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <libelf.h>

struct symbol_list {
    const Elf64_Sym *symbols;
    size_t count;
    uint64_t address; /* of the table, less the module's bias */
    Elf *elf;
    size_t names_section;
    const Elf_Data *hashes; /* the dynamic linker's table, or NULL */
};

/* `type` is SHT_DYNSYM or SHT_SYMTAB. It is empty if the file, which may be NULL, has none. */
struct symbol_list symbol_list_of(Elf *elf, unsigned type);
/* NULL unless the module defines that symbol. */
const char *symbol_list_name(const struct symbol_list *list, size_t index);
/* NULL and 0 unless the module defines it. */
const Elf64_Sym *symbol_list_find(const struct symbol_list *list, const char *name);
uint64_t symbol_list_value(const struct symbol_list *list, const char *name);
