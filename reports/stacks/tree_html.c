#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/embed.h"
#include "common/base/quote.h"
#include "common/base/whole_file.h"
#include "reports/stacks/render.h"
#include "reports/stacks/tree_words.h"

enum {
    SOURCE_SIZE_MAX = 16 << 20,
    SOURCE_LINE_MAX = 200,
    FACT_LINES_SHOWN = 12 /* more start folded */
};

EMBED_FILE(stack_page_style, "reports/stacks/page.css");
EMBED_FILE(stack_page_script, "reports/stacks/search.js");

/* Empties `text`. */
static void move_escaped(struct buffer *out, struct buffer *text)
{
    put_markup_text(out, (struct text){text->data, text->size});
    buffer_release(text);
}

static void put_escaped(struct buffer *out, const char *string)
{
    struct buffer text = {0};
    put_string(&text, string ? string : "");
    move_escaped(out, &text);
}

static void put_facts(struct buffer *out, const struct stack_node *node)
{
    struct buffer text = {0};
    put_node_facts(&text, node, 0, SIZE_MAX);
    size_t lines = 0;
    for (size_t i = 0; i < text.size; i++)
        lines += text.data[i] == '\n';
    if (!lines)
        return;
    if (lines > FACT_LINES_SHOWN)
        put_format(out, "<details class=\"values\"><summary>%zu values</summary>", lines);
    put_string(out, "<pre>");
    move_escaped(out, &text);
    put_string(out, lines > FACT_LINES_SHOWN ? "</pre></details>\n" : "</pre>\n");
}

/* Debug information may name any file, and only a regular one can be read without harm. */
static void put_source_line(struct buffer *out, const struct stack_node *node)
{
    struct stat status;
    if (!node->file || stat(node->file, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > SOURCE_SIZE_MAX)
        return;
    char *source = read_whole_file(node->file, &(size_t){0}), *at = source;
    for (int line = 1; at && line < node->line; line++)
        at = (at = strchr(at, '\n')) ? at + 1 : NULL;
    if (at) {
        at += strspn(at, " \t");
        size_t size = strcspn(at, "\r\n");
        for (char *tab = at; (tab = memchr(tab, '\t', at + size - tab));)
            *tab = ' ';
        struct buffer text = {0};
        put_display_sentence(&text,
                             (struct text){at, size < SOURCE_LINE_MAX ? size : SOURCE_LINE_MAX});
        put_string(out, "<code class=\"source\">");
        move_escaped(out, &text);
        put_string(out, "</code>");
    }
    free(source);
}

/* Returns the last node that it stands for. */
static const struct stack_node *put_frame(struct buffer *out, const struct stack_node *node)
{
    struct buffer text = {0};
    put_string(out, "<div class=\"frame\" title=\"");
    put_escaped(out, node->file);
    put_string(out, "\">");
    node = put_frame_line(&text, node);
    move_escaped(out, &text);
    put_source_line(out, node);
    put_string(out, "</div>\n");
    put_facts(out, node);
    return node;
}

static void put_branch(struct buffer *out, const struct stack_tree *tree,
                       const struct stack_node *node)
{
    put_format(out, "<details open class=\"branch%s\" style=\"--ranks:#%06x\"><summary>",
               node->is_odd ? " odd" : "", stack_node_color(node));
    struct buffer heading = {0};
    put_branch_heading(&heading, tree, node);
    move_escaped(out, &heading);
    put_string(out, "</summary>\n");
    if (node != &tree->root)
        node = put_frame(out, node);
    else
        put_facts(out, node);
    while (node->child_count && !stack_node_branches(node, node->children[0]))
        node = put_frame(out, node->children[0]);
    put_string(out, "<div class=\"fork\">\n");
    for (size_t i = 0; i < node->child_count; i++)
        put_branch(out, tree, node->children[i]);
    put_string(out, "</div></details>\n");
}

void put_tree_html(struct buffer *out, const struct stack_tree *tree)
{
    put_format(out,
               "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
               "<meta name=\"viewport\" content=\"width=device-width\">\n"
               "<style>\n%s</style>\n<title>Stacks of ",
               stack_page_style);
    put_escaped(out, tree->program);
    put_string(out, "</title>\n<h1>Stacks of ");
    put_escaped(out, tree->program);
    put_format(out,
               "</h1>\n<p>%u sample%s. Callers are above what they call. Click a list of ranks to "
               "fold its branch.</p>\n",
               tree->sample_count, tree->sample_count == 1 ? "" : "s");
    put_string(out, "<input type=\"search\" placeholder=\"Find a function, file or line\" "
                    "aria-label=\"Find\">\n");
    struct buffer troubles = {0};
    put_troubles(&troubles, tree);
    if (troubles.size) {
        put_string(out, "<pre class=\"troubles\">");
        move_escaped(out, &troubles);
        put_string(out, "</pre>\n");
    }
    if (tree->root.child_count)
        put_branch(out, tree, &tree->root);
    put_format(out, "<script>\n%s</script>\n</html>\n", stack_page_script);
}
