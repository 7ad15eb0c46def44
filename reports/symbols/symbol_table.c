#include "reports/symbols/symbol_table.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"

struct symbol {
    uint64_t start, size;
    const char *name;
};

/* By address, and the best name last. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    int order = (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
    if (!order)
        order = (int)strcspn(b->name, "@") - (int)strcspn(a->name, "@");
    return order ? order : strcmp(b->name, a->name);
}

void symbol_table_add(struct symbol_table *table, Elf *elf)
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
                symbol.st_size && name && *name)
                ARRAY_APPEND(table->symbols, table->count,
                             (struct symbol){symbol.st_value, symbol.st_size, name});
        }
    }
    if (table->count)
        qsort(table->symbols, table->count, sizeof *table->symbols, compare_symbols);
}

const char *symbol_table_find(const struct symbol_table *table, uint64_t address, uint64_t *start)
{
    size_t after = 0;
    for (size_t high = table->count; after < high;) {
        size_t middle = (after + high) / 2;
        if (table->symbols[middle].start <= address)
            after = middle + 1;
        else
            high = middle;
    }
    const struct symbol *symbol = after ? &table->symbols[after - 1] : NULL;
    if (!symbol || address - symbol->start >= symbol->size)
        return NULL;
    *start = symbol->start;
    return symbol->name;
}

uint64_t symbol_table_address(const struct symbol_table *table, const char *name)
{
    for (size_t i = 0; i < table->count; i++)
        if (strcmp(table->symbols[i].name, name) == 0)
            return table->symbols[i].start;
    return 0;
}

void symbol_table_release(struct symbol_table *table)
{
    free(table->symbols);
    *table = (struct symbol_table){0};
}
