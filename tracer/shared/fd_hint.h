/* What must be learned when a descriptor is used. The recorder keeps one byte of this for each
 * descriptor, because the model runs too late to ask the kernel itself. */
#pragma once

enum fd_hint {
    HINT_STOP,        /* not in the model, or the tracer must see each call: stop */
    HINT_QUIET,       /* nothing */
    HINT_DEVICE,      /* nothing, but a signal can cut its reads short */
    HINT_ASK_ONCE,    /* the position after its next transfer, which shows if it has one */
    HINT_ASK_AFTER,   /* the position after each transfer: it appends */
    HINT_ASK_AROUND,  /* before and after: a process that we do not trace may move it */
    HINT_JUST_OPENED, /* the recorder's own HINT_ASK_ONCE, where the position is known */
    HINT_MASK = 7,
    HINT_OUTPUT = 8,     /* added to any but the first: what is written to it must be copied */
    HINT_SET_APART = 16, /* added likewise: it is not the app's own, so no stack is taken */
};

enum {
    FD_HINT_COUNT = 65536 /* higher descriptors always stop */
};
