#include "replay/ranks/session.h"

#include <fcntl.h>

int session_play(struct session *session, uv_loop_t *loop, const struct stage_handlers *handlers,
                 void *context, struct error *error)
{
    if (session->directory_fd < 0)
        session->directory_fd = open(session->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (session->directory_fd < 0 || plan_open(&session->plan, session->directory_fd) < 0)
        return error_set_errno(error, "cannot read %s/" PLAN_FILE, session->directory);
    struct company company = {&session->plan, .directory = session->directory,
                              .directory_fd = session->directory_fd,
                              .place = session->is_launched ? session->rank.number : EVERY_PLACE};
    session->stage = stage_start(loop, company, handlers, context, error);
    return session->stage ? 0 : -1;
}

void session_stop(struct session *session)
{
    stage_close(session->stage);
    session->stage = NULL;
    plan_close(&session->plan);
}
