/* Shows any bytes as one line of text that cannot act on a terminal. */
#pragma once

#include "common/base/buffer.h"

/* As strace shows a string: in double quotes, with C escapes for all but printable ASCII. */
void put_quoted(struct buffer *buffer, struct text text);
/* As strace -y shows a descriptor's name: the same in angle brackets, which are escaped too. */
void put_bracketed(struct buffer *buffer, struct text text);

/* These two are for messages, and the caller frees the result. */
/* A name as it is, unless it is empty or has spaces or bytes that put_quoted would escape. */
char *quote_if_needed(struct text name);
/* A sentence with C escapes for all but printable ASCII. */
char *escape_controls(struct text sentence);

/* For reports, whose readers have names in their own languages: a name as it is if that is UTF-8
 * with nothing that hides, moves the cursor or turns the text round; else as put_quoted has it. */
char *display_name(struct text name);

/* The same for a sentence: see put_display_sentence. */
char *display_sentence(struct text sentence);

/* The last three, into a buffer. */
void put_quoted_if_needed(struct buffer *buffer, struct text name);
void put_sentence(struct buffer *buffer, struct text sentence);
void put_display_name(struct buffer *buffer, struct text name);
/* As it is if it could be such a name, quotes and backslashes aside; else as put_sentence. */
void put_display_sentence(struct buffer *buffer, struct text sentence);

/* For an HTML element's content, or an attribute in double quotes. */
void put_markup_text(struct buffer *buffer, struct text text);

bool is_utf8(struct text text);
