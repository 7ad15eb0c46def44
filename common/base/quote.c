#include "common/base/quote.h"

#include <jansson.h>

enum context { /* bits */
    IN_SENTENCE = 1,
    IN_QUOTES = 2,
    IN_BRACKETS = 4,
    ANYWHERE = IN_SENTENCE | IN_QUOTES | IN_BRACKETS,
};

/* Where each byte needs an escape. */
static const uint8_t escaped_in[256] = {
    [0 ... ' ' - 1] = ANYWHERE,       [0x7f ... 0xff] = ANYWHERE, ['"'] = IN_QUOTES | IN_BRACKETS,
    ['\\'] = IN_QUOTES | IN_BRACKETS, ['<'] = IN_BRACKETS,        ['>'] = IN_BRACKETS,
};

static const char escape_letters[256] = {
    ['\t'] = 't', ['\n'] = 'n', ['\v'] = 'v',  ['\f'] = 'f',
    ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\',
};

/* Octal escapes are as short as they can be without taking in a digit that follows. */
static char *write_escape(char *out, uint8_t byte, bool before_digit)
{
    *out++ = '\\';
    if (escape_letters[byte]) {
        *out++ = escape_letters[byte];
        return out;
    }
    for (int shift = 6; shift >= 0; shift -= 3)
        if (before_digit || byte >> shift || !shift)
            *out++ = '0' + (byte >> shift & 7);
    return out;
}

static void put_escaped(struct buffer *buffer, struct text text, enum context context)
{
    /* Nearly every name is plain, and a scan without branches finds that out quickly. */
    unsigned contexts = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < text.size; i++)
        contexts |= escaped_in[(uint8_t)text.data[i]];
    if (!(contexts & context)) {
        put_bytes(buffer, text.data, text.size);
        return;
    }
    char *out = buffer_room(buffer, 4 * text.size);
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (escaped_in[byte] & context)
            out = write_escape(out, byte, i + 1 < text.size && (text.data[i + 1] & ~7) == '0');
        else
            *out++ = byte;
    }
    buffer->size = out - buffer->data;
}

void put_quoted(struct buffer *buffer, struct text text)
{
    put_char(buffer, '"');
    put_escaped(buffer, text, IN_QUOTES);
    put_char(buffer, '"');
}

void put_bracketed(struct buffer *buffer, struct text text)
{
    put_char(buffer, '<');
    put_escaped(buffer, text, IN_BRACKETS);
    put_char(buffer, '>');
}

void put_quoted_if_needed(struct buffer *buffer, struct text name)
{
    bool plain = name.size > 0;
    for (size_t i = 0; i < name.size; i++)
        plain &= name.data[i] != ' ' && !(escaped_in[(uint8_t)name.data[i]] & IN_QUOTES);
    if (plain)
        put_bytes(buffer, name.data, name.size);
    else
        put_quoted(buffer, name);
}

void put_sentence(struct buffer *buffer, struct text sentence)
{
    put_escaped(buffer, sentence, IN_SENTENCE);
}

static char *string_from(void (*put)(struct buffer *buffer, struct text text), struct text text)
{
    struct buffer buffer = {0};
    put(&buffer, text);
    return buffer_take_string(&buffer);
}

char *quote_if_needed(struct text name)
{
    return string_from(put_quoted_if_needed, name);
}

char *escape_controls(struct text sentence)
{
    return string_from(put_sentence, sentence);
}

bool is_utf8(struct text text)
{
    json_t *string = json_stringn(text.data, text.size);
    bool valid = string != NULL;
    json_decref(string);
    return valid;
}

/* Controls, spaces, line breaks, and the marks that change the direction of writing. */
static bool starts_unseen_character(const uint8_t *at)
{
    unsigned code = at[0] == 0xe2 ? 0x2000 | (at[1] & 0x3f) << 6 | (at[2] & 0x3f) : 0;
    return (at[0] == 0xc2 && at[1] <= 0xa0) || (code >= 0x2000 && code <= 0x200f) ||
           (code >= 0x2028 && code <= 0x202f) || (code >= 0x205f && code <= 0x206f);
}

static bool can_be_shown(struct text text, enum context context)
{
    const uint8_t *bytes = (const uint8_t *)text.data;
    bool plain = text.size && is_utf8(text);
    for (size_t i = 0; plain && i < text.size; i++)
        plain = bytes[i] < 0x80 ? !(escaped_in[bytes[i]] & context)
                                : !starts_unseen_character(bytes + i);
    return plain;
}

void put_display_name(struct buffer *buffer, struct text name)
{
    /* Only a quote at its start could make it look like another name in quotes. */
    if (can_be_shown(name, IN_SENTENCE) && !strchr(" \"", name.data[0]) &&
        name.data[name.size - 1] != ' ')
        put_bytes(buffer, name.data, name.size);
    else
        put_quoted(buffer, name);
}

void put_display_sentence(struct buffer *buffer, struct text sentence)
{
    if (can_be_shown(sentence, IN_SENTENCE))
        put_bytes(buffer, sentence.data, sentence.size);
    else
        put_sentence(buffer, sentence);
}

void put_markup_text(struct buffer *buffer, struct text text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (strchr("<>&\"", text.data[i]))
            put_format(buffer, "&#%d;", text.data[i]);
        else
            put_char(buffer, text.data[i]);
    }
}

char *display_name(struct text name)
{
    return string_from(put_display_name, name);
}

char *display_sentence(struct text sentence)
{
    return string_from(put_display_sentence, sentence);
}
