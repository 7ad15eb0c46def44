#include "replay/names/contents.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/reader/transfer.h"

struct content *content_create(struct name *name, uint32_t place, bool may_be_input)
{
    struct content *content = allocate(sizeof *content);
    content->first_name = name;
    content->first_place = place;
    content->may_be_input = may_be_input;
    content_add_name(content, name);
    return content;
}

static void forget_number(struct contents *contents, struct content *content)
{
    if (int_map_get(&contents->by_number, content->number) == content)
        int_map_remove(&contents->by_number, content->number);
}

void content_set_number(struct contents *contents, struct content *content, uint32_t number)
{
    if (!number || content->number == number)
        return;
    forget_number(contents, content);
    int_map_put(&contents->by_number, content->number = number, content);
}

void content_add_name(struct content *content, struct name *name)
{
    *(content->name ? &content->other_name : &content->name) = name;
    name->content = content;
    content->holders++;
}

void content_remove_name(struct contents *contents, struct name *name)
{
    struct content *content = name->content;
    if (!content)
        return;
    name->content = NULL;
    content->may_be_input &= content->is_input;
    if (content->name == name)
        content->name = content->other_name;
    if (content->other_name == name || content->other_name == content->name)
        content->other_name = NULL;
    content_let_go(contents, content);
}

static void count_space(struct contents *contents, struct content *content, int64_t space)
{
    contents->space += (double)(space - content->space);
    content->space = space;
    if (contents->space > contents->most_space)
        contents->most_space = contents->space;
}

void content_let_go(struct contents *contents, struct content *content)
{
    if (--content->holders)
        return;
    count_space(contents, content, 0);
    forget_number(contents, content);
    crowd_release(&content->writers);
    crowd_release(&content->readers);
    crowd_release(&content->end_readers);
    crowd_release(&content->lockers);
    if (!content->is_input)
        free(content);
}

bool content_is_surprising(const struct content *content, int64_t size)
{
    return content->may_be_input && !content->is_input && size > content->size;
}

void content_make_input(struct contents *contents, struct content *content)
{
    if (content->is_input)
        return;
    content->is_input = content->first_name->was_there = true;
    ARRAY_APPEND(contents->inputs, contents->input_count, content);
}

void content_note_size(struct contents *contents, struct content *content, int64_t size)
{
    /* Appends that race are not planned in the order in which they landed. */
    if (!content->may_be_input || size <= content->size ||
        (content->appended && content->is_measured))
        return;
    content_make_input(contents, content);
    content->size = size;
    content->first_size = quantity(size - content->appended);
}

void content_grow(struct contents *contents, struct content *content, int64_t end, int64_t bytes)
{
    content->size = end > content->size ? end : content->size;
    content->written = quantity(content->written + bytes);
    int64_t room =
        content->size - (content->may_be_input && content->is_read ? content->first_size : 0);
    count_space(contents, content, content->written < room ? content->written : room);
}

void content_truncate(struct contents *contents, struct content *content, int64_t size)
{
    content->may_be_input = false;
    content->size = size;
    content->written = content->written < size ? content->written : size;
    count_space(contents, content, content->written);
}

void contents_release(struct contents *contents, const struct names *names)
{
    for (size_t i = 0; i < names->count; i++)
        content_remove_name(contents, names->all[i]);
    for (size_t i = 0; i < contents->input_count; i++)
        free(contents->inputs[i]);
    free(contents->inputs);
    int_map_clear(&contents->by_number, NULL);
}
