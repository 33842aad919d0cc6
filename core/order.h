/* What the host and a supervisor say to each other: orders one way, and reports the other. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/types.h>

#include "cpuset.h"
#include "trim.h"

/* The name lacks "benchlua", so that `pkill -9 benchlua` leaves the supervisors alive to clean
 * up. */
#define SUPERVISOR_NAME "bl-supervisor"

enum { SUPERVISOR_SOCKET = 3, STANDARD_STREAMS = 3 };

/* The control message that passes the standard streams over the socket. */
union stream_rights {
  struct cmsghdr header;
  char space[CMSG_SPACE(STANDARD_STREAMS * sizeof(int))];
};

enum order_kind { ORDER_START, ORDER_STOP, ORDER_KILL };

/* ORDER_START carries the three standard streams as descriptors, and is followed by `body_size`
 * bytes: the groups, then the working folder, arguments and environment as C strings. */
struct order {
  enum order_kind kind;
  int first_signal; /* opens the stopping sequence; SIGTERM and SIGKILL follow */
  int64_t timeout, grace;
  bool announce; /* report STAGE_RUNNING, which wakes the host inside the timed part */
  bool linger;   /* what the command leaves running stays until ORDER_STOP */
  bool pin, switch_user;
  bool is_trimmed[STANDARD_STREAMS];
  struct trim_rule trim;
  uid_t uid;
  gid_t gid;
  uint32_t group_count, argument_count, variable_count, body_size;
  struct cpuset cpus;
};

enum stage { STAGE_IDLE, STAGE_RUNNING, STAGE_EXITED, STAGE_DONE };

enum step { STEP_FORK, STEP_STREAMS, STEP_CPUS, STEP_USER, STEP_FOLDER, STEP_EXEC };

/* Each report has all that is known so far. STAGE_EXITED is sent only if processes were left
 * behind. */
struct report {
  enum stage stage;
  pid_t root, pid; /* the supervisor, and the command's main process */
  int error;       /* errno of `failed_step`, if the command did not start */
  enum step failed_step;
  int wait_status;
  bool timed_out, stopped;
  int leftovers, survivors; /* processes that outlived the main one, and SIGKILL */
  int64_t started, ended;
  int64_t user, system, max_rss, minor_faults, major_faults, waits, preemptions;
};
