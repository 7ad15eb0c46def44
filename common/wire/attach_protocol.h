/* What `lanltrace` and `lanltrace-tracer --attach JOB` say to each other, over ssh or srun. It is
 * lines of text, because a login may print lines of its own and srun forwards by the line.
 *
 * A request is "PARTS SIGNAL RANK...", and each rank answers it with one snapshot. Those are the
 * helper's own numbers for its ranks, for it cannot know how the worlds will be numbered. */
#pragma once

#define ATTACH_OPTION "--attach"

/* JOB is one of these and a value, escaped as one word. */
#define ATTACH_BY_PID "pid="               /* the descendants of a process */
#define ATTACH_BY_DAEMON "daemon="         /* those of the daemons that report to this address */
#define ATTACH_BY_CONNECTION "connection=" /* those of the daemon that made this connection */
#define ATTACH_BY_STEP "step="             /* a Slurm step, as JOB.STEP */

/* The helper's lines. Their words are escaped. Any other line is a message for the user. */
#define ATTACH_RANK "@lanltrace-rank "         /* OWN NUMBER COUNT WORLD STARTED: it is here */
#define ATTACH_HOST "@lanltrace-host "         /* HOST JOB AGENT...: more ranks are there */
#define ATTACH_SRUN "@lanltrace-srun "         /* PID: more ranks are in this srun's step */
#define ATTACH_TRACED "@lanltrace-run "        /* DIRECTORY: the job runs under lanltrace */
#define ATTACH_FAILED "@lanltrace-failed "     /* the rest of the line says why */
#define ATTACH_READY "@lanltrace-ready "       /* VERSION: all of the above have been said */
#define ATTACH_SNAPSHOT "@lanltrace-snapshot " /* BASE64 */
