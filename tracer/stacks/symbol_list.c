#include "tracer/stacks/symbol_list.h"

#include <string.h>

struct symbol_list symbol_list_of(Elf *elf, unsigned type)
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        const Elf_Data *data =
            header && header->sh_type == type ? elf_getdata(section, NULL) : NULL;
        if (data)
            return (struct symbol_list){data->d_buf, data->d_size / sizeof(Elf64_Sym),
                                        header->sh_addr, elf, header->sh_link};
    }
    return (struct symbol_list){0};
}

const char *symbol_list_name(const struct symbol_list *list, size_t index)
{
    const Elf64_Sym *symbol = &list->symbols[index];
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
        return NULL;
    return elf_strptr(list->elf, list->names_section, symbol->st_name);
}

const Elf64_Sym *symbol_list_find(const struct symbol_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++) {
        const char *own = symbol_list_name(list, i);
        if (own && strcmp(own, name) == 0)
            return &list->symbols[i];
    }
    return NULL;
}

uint64_t symbol_list_value(const struct symbol_list *list, const char *name)
{
    const Elf64_Sym *symbol = symbol_list_find(list, name);
    return symbol ? symbol->st_value : 0;
}
