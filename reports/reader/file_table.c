#include "reports/reader/file_table.h"

#include <stdlib.h>

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/base/path_resolve.h"
#include "reports/reader/events.h"
#include "reports/reader/private.h"

enum {
    /* Ids count up, so a stream cannot have many more than its frames hold, with some lost. */
    IDS_A_FRAME = FRAME_RECORDS_TARGET / 4,
    SPARE_IDS = 1 << 16,
};

struct loading {
    const struct run *run;
    struct file_table *table;
    struct int_map by_key; /* the numbers of files */
    struct buffer key;
    /* Of the record that is being taken. */
    struct stream_ids *ids;
    uint64_t id_limit;
    int64_t time;
};

static void set_id(const struct loading *loading, struct id_list *list, int64_t id, uint32_t number)
{
    if (id <= 0 || (uint64_t)id > loading->id_limit)
        return;
    while (list->count <= (size_t)id)
        ARRAY_APPEND(list->numbers, list->count, 0);
    list->numbers[id] = number;
}

static struct string_entry *enter_key(struct loading *loading, struct string_map *map)
{
    struct text key = {loading->key.data, loading->key.size};
    loading->key.size = 0;
    return string_map_enter(map, key);
}

/* Returns where it starts. */
static size_t add_to_key(struct loading *loading, struct text text)
{
    size_t start = loading->key.size;
    put_bytes(&loading->key, text.data, text.size);
    put_char(&loading->key, '\0');
    return start;
}

/* Hosts that have the same type at the same point share one, as they share a row of a report. */
static const struct mount *enter_mount(struct loading *loading, const struct record *record)
{
    add_to_key(loading, record->mount.point);
    size_t type_at = add_to_key(loading, record->mount.type);
    struct string_entry *entry = enter_key(loading, &loading->table->mounts);
    struct mount seen = {(char *)entry->name.data, (char *)entry->name.data + type_at, 0};
    if (!entry->value)
        entry->value = copy_bytes(&seen, sizeof seen);
    struct mount *mount = entry->value;
    if (!mount->block_size && record->mount.block_size > 0)
        mount->block_size = record->mount.block_size;
    return mount;
}

static void take_mount(struct loading *loading, const struct record *record)
{
    struct seen_mount seen = {.mount = enter_mount(loading, record), .store = record->mount.store};
    put_bytes(&loading->key, &seen, offsetof(struct seen_mount, at));
    put_bytes(&loading->key, &record->mount.at.size, sizeof record->mount.at.size);
    size_t at = add_to_key(loading, record->mount.at);
    size_t root = add_to_key(loading, record->mount.root);
    struct string_entry *entry = enter_key(loading, &loading->table->seen_mounts);
    seen.at = (struct text){entry->name.data + at, record->mount.at.size};
    if (!entry->value) {
        char *folded = allocate(sizeof seen + record->mount.root.size + 3);
        seen.root = path_resolve(folded + sizeof seen, text_of("/"),
                                 (struct text){entry->name.data + root, record->mount.root.size});
        entry->value = memcpy(folded, &seen, sizeof seen);
    }
    int_map_put(&loading->ids->mounts, record->mount.id, entry->value);
}

static struct seen_place *create_place(const struct seen_mount *mount, struct text path,
                                       uint32_t number)
{
    struct text inner = mount ? path_within(mount->at, path) : (struct text){0};
    struct text root = inner.data ? mount->root : text_of("/");
    struct seen_place *place = allocate(sizeof *place + root.size + path.size + 3);
    *place = (struct seen_place){
        .number = number,
        .path = path,
        .mount = inner.data ? mount : NULL,
        .store = inner.data ? mount->store : 0,
        .stored_path =
            path_resolve((char *)(place + 1), root, text_from(inner.data ? inner : path, 1)),
    };
    place->hash = hash_bytes(place->store, place->stored_path.data, place->stored_path.size);
    return place;
}

static void take_place(struct loading *loading, const struct record *record)
{
    if (!path_is_absolute(record->place.path))
        return;
    const void *mount = int_map_get(&loading->ids->mounts, record->place.mount);
    put_bytes(&loading->key, &mount, sizeof mount);
    size_t at = add_to_key(loading, record->place.path);
    struct string_entry *entry = enter_key(loading, &loading->table->places);
    if (!entry->value)
        entry->value = create_place(
            mount, (struct text){entry->name.data + at, record->place.path.size}, entry->index + 1);
    set_id(loading, &loading->ids->places, record->place.id, entry->index + 1);
}

static struct seen_place *place_with_id(const struct loading *loading, int64_t id)
{
    return file_table_place(loading->table, id_list_get(&loading->ids->places, id));
}

static uint32_t directory_of(struct loading *loading, struct seen_place *place)
{
    struct name_tree *tree = &loading->table->tree;
    if (!place->node || place->directory_changes != tree->directory_changes) {
        place->node = name_tree_walk(tree, place->store, place->stored_path);
        place->directory_changes = tree->directory_changes;
        name_node(tree, place->node)->has_children = true;
    }
    return place->node;
}

static uint32_t node_of(struct loading *loading, struct seen_place *place, struct text name)
{
    uint32_t directory = directory_of(loading, place);
    return name.size ? name_tree_child(&loading->table->tree, directory, name) : directory;
}

/* The node is called `name` in `place` from now on. */
static void bind(struct loading *loading, uint32_t number, const struct seen_place *place,
                 struct text name)
{
    struct file_table *table = loading->table;
    struct name_node *node = name_node(&table->tree, number);
    node->place = place->number;
    if (node->file)
        ARRAY_APPEND(table->bindings, table->binding_count,
                     (struct binding){hash_bytes(place->hash, name.data, name.size), loading->time,
                                      number, node->file});
}

/* Something that we did not see may have put another file in the place of the one we knew. */
static void give_name(struct loading *loading, uint32_t file, struct seen_place *place,
                      struct text name)
{
    struct name_tree *tree = &loading->table->tree;
    uint32_t node = node_of(loading, place, name), former = name_node(tree, node)->file;
    if (former == file)
        return;
    if (former && name.size && !name_node(tree, node)->has_children) {
        name_tree_remove(tree, node, loading->time);
        node = node_of(loading, place, name);
    }
    name_node(tree, node)->file = file;
    bind(loading, node, place, name);
}

static uint32_t create_file(struct loading *loading, const struct record *record,
                            const struct seen_place *place)
{
    struct file_table *table = loading->table;
    const struct seen_mount *mount = int_map_get(&loading->ids->mounts, record->file.mount);
    ARRAY_APPEND(table->files, table->file_count,
                 (struct known_file){.mount = mount ? mount->mount : NULL,
                                     .name_at = table->tree.names.size,
                                     .name_size = record->file.name.size,
                                     .has_key = record->file.key,
                                     .place = place ? place->number : 0});
    buffer_room(&table->tree.names, record->file.name.size);
    put_bytes(&table->tree.names, record->file.name.data, record->file.name.size);
    return table->file_count;
}

/* Without a key on both sides, a file is the one that has its name. */
static uint32_t file_by_name(struct loading *loading, const struct record *record,
                             struct seen_place *place)
{
    if (!place || record->file.flags & (FILE_IS_NAMELESS | FILE_IS_NEW))
        return 0;
    struct file_table *table = loading->table;
    uint32_t node = node_of(loading, place, record->file.name);
    uint32_t file = name_node(&table->tree, node)->file;
    return file && !(record->file.key && table->files[file - 1].has_key) ? file : 0;
}

static void take_file(struct loading *loading, const struct record *record)
{
    struct seen_place *place = place_with_id(loading, record->file.place);
    uint64_t key = record->file.key;
    uint32_t file = key ? (uintptr_t)int_map_get(&loading->by_key, key) : 0;
    if (!file) {
        file = file_by_name(loading, record, place);
        file = file ? file : create_file(loading, record, place);
        loading->table->files[file - 1].has_key |= key != 0;
        if (key)
            int_map_put(&loading->by_key, key, (void *)(uintptr_t)file);
    }
    if (place && !(record->file.flags & FILE_IS_NAMELESS))
        give_name(loading, file, place, record->file.name);
    set_id(loading, &loading->ids->files, record->file.id, file);
}

static void move(struct loading *loading, uint32_t node, struct seen_place *place, uint32_t parent,
                 struct text name)
{
    name_tree_move(&loading->table->tree, node, parent, name, loading->time);
    bind(loading, node, place, name);
}

static void take_naming(struct loading *loading, const struct record *record)
{
    struct name_tree *tree = &loading->table->tree;
    struct text name = record->naming.name, new_name = record->naming.new_name;
    struct seen_place *from = name.size ? place_with_id(loading, record->naming.place) : NULL;
    struct seen_place *to = new_name.size ? place_with_id(loading, record->naming.new_place) : NULL;
    uint32_t parent = from ? directory_of(loading, from) : 0;
    uint32_t new_parent = to ? directory_of(loading, to) : 0;
    uint32_t old = from ? name_tree_find(tree, parent, name) : 0;
    uint32_t other = to ? name_tree_find(tree, new_parent, new_name) : 0;
    uint32_t file = old ? name_node(tree, old)->file : 0;
    if (record->naming.change == NAMING_LINK) {
        file = record->naming.file ? id_list_get(&loading->ids->files, record->naming.file) : file;
        if (!file && from && to) { /* it was there before the job */
            file = create_file(loading, &(struct record){.file.name = name}, from);
            loading->table->files[file - 1].mount = from->mount ? from->mount->mount : NULL;
            give_name(loading, file, from, name);
        }
        if (file && to)
            give_name(loading, file, to, new_name);
        return;
    }
    if (other && (old == other || (file && file == name_node(tree, other)->file)))
        return; /* as the kernel does nothing to two names of one file */
    if (other)
        name_tree_remove(tree, other, loading->time);
    if (old && to)
        move(loading, old, to, new_parent, new_name);
    else if (old)
        name_tree_remove(tree, old, loading->time);
    if (other && from && record->naming.change == NAMING_EXCHANGE)
        move(loading, other, from, parent, name);
}

static int compare_bindings(const void *left, const void *right)
{
    const struct binding *a = left, *b = right;
    if (a->path_hash != b->path_hash)
        return COMPARE(a->path_hash, b->path_hash);
    return a->since != b->since ? COMPARE(a->since, b->since) : COMPARE(a->node, b->node);
}

/* Of a file's several names, the oldest that is left. */
static void find_final_names(struct file_table *table)
{
    for (uint32_t node = table->tree.count; node > 0; node--) {
        uint32_t file = name_node(&table->tree, node)->file;
        if (file && name_tree_has(&table->tree, node))
            table->files[file - 1].final_node = node;
    }
}

void file_table_load(struct file_table *table, const struct run *run)
{
    static void (*const takers[RECORD_KINDS])(struct loading *, const struct record *) = {
        [RECORD_MOUNT] = take_mount,
        [RECORD_PLACE] = take_place,
        [RECORD_FILE] = take_file,
        [RECORD_NAMING] = take_naming,
    };
    const uint32_t kinds =
        KIND(RECORD_MOUNT) | KIND(RECORD_PLACE) | KIND(RECORD_FILE) | KIND(RECORD_NAMING);
    struct loading loading = {.run = run, .table = table};
    table->is_loaded = true;
    table->streams = allocate(run->size.streams * sizeof *table->streams);
    FOR_EACH_EVENT (event, run, .kinds = kinds, .order = IN_TIME_ORDER) {
        loading.ids = &table->streams[event->stream->index];
        loading.id_limit = stored_of(event->stream)->frame_count * IDS_A_FRAME + SPARE_IDS;
        loading.time = event->time > 0 ? event->time : 1;
        takers[event->record->kind](&loading, event->record);
    }
    int_map_clear(&loading.by_key, NULL);
    buffer_release(&loading.key);
    name_tree_settle(&table->tree);
    find_final_names(table);
    if (table->binding_count)
        qsort(table->bindings, table->binding_count, sizeof *table->bindings, compare_bindings);
}

void file_table_destroy(struct file_table *table, size_t streams)
{
    if (!table)
        return;
    for (size_t i = 0; table->streams && i < streams; i++) {
        int_map_clear(&table->streams[i].mounts, NULL);
        free(table->streams[i].places.numbers);
        free(table->streams[i].files.numbers);
    }
    free(table->streams);
    string_map_clear(&table->mounts, free);
    string_map_clear(&table->seen_mounts, free);
    string_map_clear(&table->places, free);
    name_tree_release(&table->tree);
    free(table->files);
    free(table->bindings);
    free(table);
}
