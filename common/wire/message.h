/* What tracers and the aggregator say to each other. A message is a msgpack array of six 64-bit
 * integers (its type, four values and a size), and then that many bytes of payload. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/text.h"
#include "common/format/frame.h"

enum {
    PROTOCOL_VERSION = 2,
    MESSAGE_VALUES = 4,
    MESSAGE_HEADER_SIZE = 1 + (MESSAGE_VALUES + 2) * 9,
    MESSAGE_PAYLOAD_MAX = 2 * 1024 * 1024, /* above any frame or snapshot */
    /* All that a peer can make us hold before it has proved itself. */
    HANDSHAKE_PAYLOAD_MAX = 256,
    WAIT_STATUS_UNKNOWN = -1,
};

/* "Up" is towards the aggregator. A position counts the bytes of all of a stream's frames. */
enum message_type {
    MESSAGE_HELLO,     /* up: protocol version; payload: a nonce */
    MESSAGE_CHALLENGE, /* down; payload: a nonce, then the aggregator's proof */
    MESSAGE_JOIN,     /* up: role + PEER_ROLES * world, rank, ranks, stream; payload: proof, host */
    MESSAGE_WELCOME,  /* down */
    MESSAGE_FRAME,    /* up: the position after it; payload: one frame */
    MESSAGE_STORED,   /* down: the position up to which frames are written */
    MESSAGE_DECLINED, /* down: no more frames will be stored from this connection */
    MESSAGE_PING,     /* down */
    MESSAGE_PONG,     /* up: monotonic time, wall clock minus monotonic */
    MESSAGE_RANK_ENDED, /* up: wait status, whether the stream has ended too */
    MESSAGE_WAIT,       /* down: the release is coming; repeated as a sign of life */
    MESSAGE_RELEASE,    /* down: the wait is over; payload: lines for the user, if any */
    MESSAGE_QUESTION,   /* down: a serial number, kind, argument; payload: its text */
    MESSAGE_ANSWER, /* up: the serial number; to a query client: 0, rank, whether it has ended */
    MESSAGE_RANKS,  /* to a query client, after the welcome; payload: a list of the job's */
    MESSAGE_ASK,    /* from a query client: ms to wait, kind, argument; payload: a list of ranks */
    MESSAGE_ANSWERED, /* to a query client: that was all */
    MESSAGE_FAILED,   /* up: a failure's kind, signal and detail, its time; payload: a snapshot */
    MESSAGE_HOLD,     /* down: a rank has failed; for how many more ms the job is held */
    MESSAGE_LEAVING,  /* up: the rank waits to exit with a failure until the others are looked at */
    MESSAGE_PROGRESS, /* up: whether it runs MPI, whether that has progressed, and anything has */
    /* Among the ranks of a replay, which MESSAGE_RELEASE ends, either way, with any failure. */
    MESSAGE_PLAY,   /* down: the plan is ready */
    MESSAGE_CUES,   /* either way; payload: see replay/player/board.h */
    MESSAGE_PLAYED, /* up; payload: the rank's score */
    MESSAGE_TYPES,
};

enum peer_role {
    PEER_TRACER,
    PEER_UNSURE_TRACER, /* its launcher gives it no way to tell its own job from another */
    PEER_SETTLER,       /* says that the job has ended, and waits for the aggregator to end too */
    PEER_QUERY_CLIENT,  /* a command with questions for the tracers */
    PEER_HELPER,        /* a tracer of one of a rank's helpers: it only has frames to store */
    PEER_ROLES,
};

struct message {
    enum message_type type;
    int64_t values[MESSAGE_VALUES];
    struct text payload;
};

void message_write_header(const struct message *message, char header[MESSAGE_HEADER_SIZE]);

/* Cuts a byte stream into messages. It holds memory only while a message is incomplete. */
struct message_reader { /* all zeros but the limit is a new one */
    size_t payload_limit;
    char *partial;
    size_t partial_size;
};

/* The payload lasts only for the call. Returns false to stop reading. */
typedef bool message_handler(void *context, const struct message *message);

/* Returns false if the bytes are not messages within the limit, or the handler said to stop. */
bool message_reader_feed(struct message_reader *reader, const char *bytes, size_t size,
                         message_handler *handle, void *context);
void message_reader_release(struct message_reader *reader);
