/* The aggregator's line to each rank's tracer: puts a question to many, and collects the answers.
 */
#pragma once

#include "common/dialer.h"
#include "common/question.h"
#include "reports/live/answers.h"

struct switchboard;

struct switchboard *switchboard_create(void);
/* Inquiries that are under way end without a call. */
void switchboard_destroy(struct switchboard *switchboard);

/* Of the tracers that claim one rank, as the ranks of a spawned job do, the first has the line. */
void switchboard_join(struct switchboard *switchboard, const struct peer_identity *peer,
                      struct channel *channel);
bool switchboard_has_line(const struct switchboard *switchboard, uint32_t rank,
                          const struct channel *channel);
/* These are for the tracer that has the line. */
void switchboard_hang_up(struct switchboard *switchboard, uint32_t rank);
void switchboard_end_rank(struct switchboard *switchboard, uint32_t rank);
void switchboard_take_answer(struct switchboard *switchboard, uint32_t rank,
                             const struct message *answer);
/* Call it a few times a second. */
void switchboard_tick(struct switchboard *switchboard);

/* The job's, or 0 until a tracer has joined. */
uint32_t switchboard_rank_count(const struct switchboard *switchboard);
/* How many of them have ever joined. */
uint32_t switchboard_joined_count(const struct switchboard *switchboard);
/* For the caller to release. */
struct rank_set switchboard_all_ranks(const struct switchboard *switchboard);
/* Returns false if the rank has ended, or has no line. */
bool switchboard_send(struct switchboard *switchboard, uint32_t rank,
                      const struct message *message);

/* Takes the answers. */
typedef void inquiry_done(void *context, struct answers answers);
/* Ranks that join meanwhile are asked too. `done` is called once, and never from here. */
void switchboard_ask(struct switchboard *switchboard, const struct question *question,
                     const struct rank_set *ranks, int64_t timeout_ms, inquiry_done *done,
                     void *context);
/* Has that rank's tracer print the lines. `done` may be NULL. */
void switchboard_tell(struct switchboard *switchboard, uint32_t rank, const char *lines,
                      inquiry_done *done, void *context);
/* Ends the inquiries of this context without a call. */
void switchboard_cancel(struct switchboard *switchboard, const void *context);
