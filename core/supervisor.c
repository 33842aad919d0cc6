#include "supervisor.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock.h"
#include "launch.h"
#include "tree.h"
#include "usage.h"

/* SIGKILL is repeated, since processes may fork as they die. Any that outlast it are given up. */
#define KILL_INTERVAL (20 * MILLISECOND)
enum { KILL_ATTEMPTS = 500 };

enum phase { PHASE_WATCHING, PHASE_ASKED, PHASE_TERMINATED, PHASE_KILLED };

struct job {
  struct order order;
  struct report report;
  enum phase phase;
  int64_t deadline; /* of the timeout, or of the present phase */
  int kills;
  bool host_gone;
  struct trim outputs[STANDARD_STREAMS];
  int64_t next_trim;
};

static void supervisor_report(struct report *report, enum stage stage) {
  report->stage = stage;
  send(SUPERVISOR_SOCKET, report, sizeof *report, MSG_NOSIGNAL);
}

static bool supervisor_receive(struct order *order, int *streams) {
  union stream_rights control;
  struct iovec data = {order, sizeof *order};
  struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
  message.msg_control = &control;
  message.msg_controllen = sizeof control;
  if (recvmsg(SUPERVISOR_SOCKET, &message, MSG_WAITALL | MSG_CMSG_CLOEXEC) != sizeof *order) {
    return false;
  }
  if (CMSG_FIRSTHDR(&message)) {
    memcpy(streams, CMSG_DATA(&control.header), STANDARD_STREAMS * sizeof(int));
  }
  return true;
}

/* Counts our descendants: all of them, or those in `group`. */
static int supervisor_count(pid_t group) {
  size_t size;
  int count = 0;
  pid_t *pids = tree_list(getpid(), &size);
  for (size_t i = 1; i < size; i++) count += !group || getpgid(pids[i]) == group;
  free(pids);
  return count;
}

static void supervisor_enter(struct job *job, enum phase phase) {
  /* An empty process group gets no signal, since its id may belong to a stranger by now. */
  if (phase == PHASE_ASKED && supervisor_count(job->report.pid) == 0) phase = PHASE_TERMINATED;
  job->phase = phase;
  job->deadline = clock_now() + (phase == PHASE_KILLED ? KILL_INTERVAL : job->order.grace);
  if (phase == PHASE_KILLED) {
    tree_signal(SIGKILL);
    job->kills++;
    return;
  }
  if (phase == PHASE_ASKED) {
    kill(-job->report.pid, job->order.first_signal);
  } else {
    tree_signal(SIGTERM);
  }
  tree_signal(SIGCONT); /* a stopped process sees no other signal */
}

static void supervisor_stop(struct job *job, enum phase phase) {
  if (job->phase >= phase) return;
  if (!job->report.ended) job->report.stopped = true;
  supervisor_enter(job, phase);
}

/* Reaps what has ended, orphans included. Returns whether any child is left. */
static bool supervisor_reap(struct report *report) {
  for (;;) {
    siginfo_t child = {0};
    if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL)) return false;
    if (child.si_pid == 0) return true;
    int64_t now = clock_now(); /* before reaping, which is our work and not the command's */
    int status;
    struct rusage usage;
    if (wait4(child.si_pid, &status, __WALL, &usage) < 0) return false;
    if (report->stage != STAGE_EXITED) usage_add_reaped(report, &usage);
    if (child.si_pid == report->pid && !report->ended) {
      report->ended = now;
      report->wait_status = status;
    }
  }
}

static void supervisor_obey(struct job *job) {
  struct order order;
  int unused[STANDARD_STREAMS];
  job->host_gone = !supervisor_receive(&order, unused);
  supervisor_stop(job, !job->host_gone && order.kind == ORDER_KILL ? PHASE_KILLED : PHASE_ASKED);
}

/* Returns whether there is more to free. */
static bool supervisor_trim(struct job *job) {
  bool more = false;
  for (int i = 0; i < STANDARD_STREAMS; i++) more |= trim_step(&job->outputs[i], &job->order.trim);
  job->next_trim = clock_now() + (more ? 0 : job->order.trim.gap);
  return more;
}

static void supervisor_wait(struct job *job, int signals) {
  struct pollfd events[] = {{.fd = signals, .events = POLLIN},
                            {.fd = job->host_gone ? -1 : SUPERVISOR_SOCKET, .events = POLLIN}};
  int64_t wake = job->next_trim < job->deadline ? job->next_trim : job->deadline;
  struct timespec timeout = clock_until(wake);
  int ready = ppoll(events, 2, wake == NEVER ? NULL : &timeout, NULL);
  struct signalfd_siginfo signal;
  /* A shutdown or a batch system sends SIGTERM to everyone: the run was cut short. */
  if (events[0].revents && read(signals, &signal, sizeof signal) > 0 &&
      signal.ssi_signo == SIGTERM) {
    supervisor_stop(job, PHASE_TERMINATED);
  }
  if (events[1].revents) supervisor_obey(job);
  if ((ready == 0 || job->phase != PHASE_WATCHING) && clock_now() >= job->deadline) {
    if (job->phase == PHASE_WATCHING) job->report.timed_out = true;
    supervisor_enter(job, job->phase == PHASE_KILLED ? PHASE_KILLED : job->phase + 1);
  }
  if (ready == 0 && clock_now() >= job->next_trim) supervisor_trim(job);
}

static void supervisor_watch(struct job *job, int signals) {
  struct report *report = &job->report;
  job->deadline = job->order.timeout == NEVER ? NEVER : report->started + job->order.timeout;
  job->next_trim = job->order.trim.gap ? clock_now() + job->order.trim.gap : NEVER;
  if (job->order.announce && !report->error) supervisor_report(report, STAGE_RUNNING);
  while (supervisor_reap(report)) {
    if (report->ended && report->stage != STAGE_EXITED) {
      usage_add_living(report); /* what they use from now on is after `wall` */
      report->leftovers = supervisor_count(0);
      supervisor_report(report, STAGE_EXITED);
      if (job->phase == PHASE_WATCHING) job->deadline = NEVER;
      if (!job->order.linger) supervisor_stop(job, PHASE_ASKED);
    }
    if (job->kills > KILL_ATTEMPTS) {
      report->survivors = supervisor_count(0);
      break;
    }
    supervisor_wait(job, signals);
  }
  supervisor_report(report, STAGE_DONE);
  job->order.trim.room = 0; /* a host that was killed will not shorten the output */
  while (job->host_gone && supervisor_trim(job)) continue;
}

static void supervisor_serve(void) {
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGCHLD);
  sigaddset(&wanted, SIGTERM);
  int signals = signalfd(-1, &wanted, SFD_CLOEXEC);
  if (signals < 0) return;
  struct report idle = {.root = getpid()};
  supervisor_report(&idle, STAGE_IDLE);

  int streams[STANDARD_STREAMS] = {-1, -1, -1};
  for (struct order order; supervisor_receive(&order, streams);) {
    if (order.kind != ORDER_START) continue; /* a stop that crossed the last command's end */
    struct job job = {.order = order, .report = idle};
    char *body = malloc(order.body_size);
    bool whole =
        body && recv(SUPERVISOR_SOCKET, body, order.body_size, MSG_WAITALL) == order.body_size;
    if (whole) launch(&order, body, streams, &job.report);
    free(body);
    for (int i = 0; i < STANDARD_STREAMS; i++) {
      job.outputs[i].fd = order.is_trimmed[i] ? streams[i] : -1;
      if (!order.is_trimmed[i]) close(streams[i]);
    }
    if (!whole) return;
    supervisor_watch(&job, signals);
    for (int i = 0; i < STANDARD_STREAMS; i++) {
      if (order.is_trimmed[i]) close(streams[i]);
    }
    if (job.report.survivors) return;
  }
}

/* Does the job of closefrom, which glibc has only from 2.34. */
static void supervisor_close_above(int highest_kept) {
  DIR *folder = opendir("/proc/self/fd");
  if (!folder) return;
  for (struct dirent *entry; (entry = readdir(folder));) {
    int fd = (int)strtol(entry->d_name, NULL, 10);
    if (fd > highest_kept && fd != dirfd(folder)) close(fd);
  }
  closedir(folder);
}

/* Commands must inherit no ignored signal, no descriptor and no terminal. */
static void supervisor_detach(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
  prctl(PR_SET_NAME, SUPERVISOR_NAME);
  supervisor_close_above(SUPERVISOR_SOCKET);
  fcntl(SUPERVISOR_SOCKET, F_SETFD, FD_CLOEXEC);
  /* setsid would start a new scheduler autogroup, and so change the commands' share of the CPUs. */
  int terminal = open("/dev/tty", O_RDONLY | O_NOCTTY | O_NONBLOCK);
  if (terminal >= 0) {
    ioctl(terminal, TIOCNOTTY);
    close(terminal);
  }
}

/* A forked child serves the host, for two reasons. It lacks the pages that the dynamic loader
 * touched, which would count in every command's peak memory. And if it is killed, its parent
 * inherits the command's processes and ends them. */
int supervisor_main(void) {
  supervisor_detach();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  pid_t server = fork();
  if (server == 0) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    supervisor_serve();
    _exit(0);
  }
  int status = 0;
  if (server > 0) waitpid(server, &status, 0);
  struct report ignored = {0};
  for (int kills = 0; status && kills < KILL_ATTEMPTS && supervisor_reap(&ignored); kills++) {
    tree_signal(SIGKILL);
    clock_pause(KILL_INTERVAL);
  }
  _exit(0);
}
