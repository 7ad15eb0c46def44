#include "replay/replay.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/launch/placement.h"
#include "replay/ranks/session.h"

/* A batch script has some of a launcher's variables, although no launcher started it. */
static bool was_launched(const struct placement *placement)
{
    const struct rank_family *family = placement->family;
    return family && placement->rank.count != 1 &&
           (!family->names[0] || environment_value(environ, family->names[0]));
}

int replay(const struct replay_request *request, struct error *error)
{
    struct placement placement = placement_find(environ, getppid());
    struct session session = {request->run_directory, request->directory, request->is_fast,
                              .directory_fd = -1, .error = error};
    if ((session.is_launched = was_launched(&placement))) {
        session.rank = placement.rank;
        session.is_on_one_host = placement.is_on_one_host;
    }
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max});
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return session.rank.number ? follow(&session) : lead(&session);
}
