#include "tracer/stacks/symbol_list.h"

#include <string.h>

/* The start of a SHT_GNU_HASH section. A Bloom filter, the buckets and the chains follow it. */
struct hash_header {
    uint32_t bucket_count, first_symbol, filter_size, filter_shift;
};

static const Elf_Data *find_section(Elf *elf, unsigned type, const Elf64_Shdr **header)
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if ((*header = elf64_getshdr(section)) && (*header)->sh_type == type)
            return elf_getdata(section, NULL);
    return NULL;
}

struct symbol_list symbol_list_of(Elf *elf, unsigned type)
{
    const Elf64_Shdr *header, *unused;
    const Elf_Data *data = find_section(elf, type, &header);
    if (!data)
        return (struct symbol_list){0};
    return (struct symbol_list){
        .symbols = data->d_buf,
        .count = data->d_size / sizeof(Elf64_Sym),
        .address = header->sh_addr,
        .elf = elf,
        .names_section = header->sh_link,
        .hashes = type == SHT_DYNSYM ? find_section(elf, SHT_GNU_HASH, &unused) : NULL};
}

const char *symbol_list_name(const struct symbol_list *list, size_t index)
{
    const Elf64_Sym *symbol = &list->symbols[index];
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
        return NULL;
    return elf_strptr(list->elf, list->names_section, symbol->st_name);
}

/* Narrows a search to the chain of that name: a compiler exports tens of thousands. */
static void find_chain(const Elf_Data *hashes, const char *name, size_t *first, size_t *end)
{
    const struct hash_header *header = hashes->d_buf;
    const uint32_t *words = hashes->d_buf;
    size_t word_count = hashes->d_size / sizeof *words;
    if (hashes->d_size < sizeof *header || !header->bucket_count)
        return;
    size_t buckets = sizeof *header / sizeof *words + 2 * (size_t)header->filter_size;
    size_t chains = buckets + header->bucket_count;
    if (chains > word_count)
        return;
    size_t last = *first = words[buckets + elf_gnu_hash(name) % header->bucket_count];
    if (*first < header->first_symbol) {
        *end = 0;
        return;
    }
    for (size_t at = chains + last - header->first_symbol; at < word_count && !(words[at] & 1);
         at++)
        last++;
    *end = last < *end ? last + 1 : *end;
}

const Elf64_Sym *symbol_list_find(const struct symbol_list *list, const char *name)
{
    size_t first = 0, end = list->count;
    if (list->hashes)
        find_chain(list->hashes, name, &first, &end);
    for (size_t i = first; i < end; i++) {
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
