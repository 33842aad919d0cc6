/* The source for machines that deny perf events. It holds a running thread for as long as the copy
 * of its stack takes, unless the guard spares it. A catcher has no children, and returns only when
 * every thread has been let go. */
#include <errno.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../clock.h"
#include "calls.h"
#include "guard.h"
#include "resume.h"

#define OWN_TRACEES (__WALL | __WNOTHREAD)
#define UNBLOCK_INTERVAL (10 * MILLISECOND)

static _Thread_local struct snapshot *volatile own_snapshots;

/* A traced thread's end is complete only once the tracer has taken it. An exec waits for that,
 * with a lock that PTRACE_SEIZE needs. So a timer breaks into a seize that waits, for this. */
static void ptrace_pass_on_exits(int number) {
  (void)number;
  int saved = errno;
  for (struct snapshot *each = own_snapshots; each; each = each->next) {
    siginfo_t child = {0};
    if (!each->awaited) continue;
    waitid(P_PID, each->task->tid, &child, WEXITED | WNOHANG | WNOWAIT | OWN_TRACEES);
    if (child.si_pid && child.si_code != CLD_TRAPPED) waitpid(child.si_pid, NULL, OWN_TRACEES);
  }
  errno = saved;
}

static int ptrace_attempt(void) {
  if (ptrace(PTRACE_SEIZE, 0, 0, 0) && errno != ESRCH) return errno;
  return SOURCE_BLOCKED.attempt();
}

static int ptrace_open(struct source *source) {
  (void)source;
  struct sigaction action = {.sa_handler = ptrace_pass_on_exits};
  return sigaction(POST_SIGNAL, &action, NULL) ? errno : 0;
}

static bool ptrace_start_timer(timer_t *timer) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = POST_SIGNAL};
  event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
  struct itimerspec times = {clock_timespec(UNBLOCK_INTERVAL), clock_timespec(UNBLOCK_INTERVAL)};
  return timer_create(CLOCK_MONOTONIC, &event, timer) == 0 &&
         timer_settime(*timer, 0, &times, NULL) == 0;
}

static bool ptrace_interrupt(struct snapshot *snapshot) {
  struct task *task = snapshot->task;
  if (atomic_exchange(&task->held, true)) {
    snapshot->seen = SEEN_HELD;
    return false;
  }
  if (ptrace(PTRACE_SEIZE, task->tid, 0, PTRACE_O_TRACESYSGOOD) == 0) {
    ptrace(PTRACE_INTERRUPT, task->tid, 0, 0);
    snapshot->awaited = true;
    return true;
  }
  task_refuse(snapshot, errno);
  task->held = false;
  return false;
}

static void ptrace_forget(struct snapshot *snapshot) {
  if (!snapshot || !snapshot->awaited) return;
  if (!snapshot->done) snapshot->seen = SEEN_GONE;
  snapshot->awaited = false;
  snapshot->task->held = false;
  snapshot->done = true;
}

/* A setuid program that starts under a tracer runs without its privileges. */
static bool ptrace_has_spoiled_exec(pid_t tid, const struct system_call *call) {
  char path[32];
  struct stat program;
  snprintf(path, sizeof path, "/proc/%d/exe", tid);
  return call->number == SYS_execve && call->result == 0 && stat(path, &program) == 0 &&
         program.st_mode & (S_ISUID | S_ISGID);
}

/* `snapshot` is NULL for a thread that took its leader's id in an exec. */
static void ptrace_serve(struct post *post, struct snapshot *snapshot, pid_t tid, int status,
                         struct transfer **transfers) {
  struct registers registers;
  struct stop stop = {.status = status, .signal = status < NSIG ? status : 0};
  if (snapshot && arch_read(tid, &registers, &stop.call)) {
    stop.task = snapshot->task;
    stop.pc = registers.values[REGISTER_PC];
    if (!snapshot->done) {
      snapshot->registers = registers;
      snapshot->call = stop.call;
      snapshot->risk = stop.risk = calls_risk(stop.task, &stop.call);
      if (stop.risk == RISK_CUT && calls_was_small(stop.task, &stop.call))
        snapshot->risk = RISK_NONE;
      snapshot->history.waits += snapshot->history.waits > 0; /* this stop counts as one */
      if (registers.known) task_copy_stack(snapshot);
      snapshot->met_signal = guard_has_stray_signal(stop.task, status);
      post->source->disturbed += ptrace_has_spoiled_exec(tid, &stop.call);
    }
    bool goes_on = resume_call(transfers, &stop, post->leaving);
    post->source->disturbed += stop.noticed;
    snapshot->done = true;
    if (goes_on) return;
  }
  ptrace(PTRACE_DETACH, tid, 0, (long)stop.signal);
  ptrace_forget(snapshot);
}

/* Stops are looked at and never taken: the kernel then still delivers a signal if we are killed. */
static void ptrace_release_all(struct post *post, struct snapshot *first) {
  struct transfer *transfers = NULL;
  for (;;) {
    siginfo_t child;
    if (post->leaving) resume_break_off(transfers);
    if (waitid(P_ALL, 0, &child, WEXITED | WSTOPPED | WNOWAIT | OWN_TRACEES)) {
      if (errno == EINTR) continue;
      break;
    }
    struct snapshot *snapshot = first;
    while (snapshot && !(snapshot->awaited && snapshot->task->tid == child.si_pid)) {
      snapshot = snapshot->next;
    }
    if (child.si_code == CLD_TRAPPED) {
      ptrace_serve(post, snapshot, child.si_pid, child.si_status, &transfers);
    } else {
      waitpid(child.si_pid, NULL, WNOHANG | OWN_TRACEES);
      ptrace_forget(snapshot);
    }
  }
  resume_free(transfers);
  for (struct snapshot *each = first; each; each = each->next) ptrace_forget(each);
}

static void ptrace_capture(struct post *post, struct snapshot *first) {
  int held = 0;
  bool timed = false;
  timer_t timer;
  own_snapshots = first;
  for (struct snapshot *each = first; each; each = each->next) {
    task_look(each, true);
    if (each->seen == SEEN_BLOCKED) each->risk = calls_risk(each->task, &each->call);
    bool wanted = each->seen == SEEN_RUNNING && each->stat.program;
    if (wanted) each->spared = guard_spares(each);
    wanted = wanted && !each->spared;
    if (wanted && held && !timed) wanted = timed = ptrace_start_timer(&timer);
    if (wanted && ptrace_interrupt(each)) {
      held++;
    } else {
      each->done = true;
    }
  }
  if (timed) timer_delete(timer);
  own_snapshots = NULL;
  if (held) ptrace_release_all(post, first);
}

const struct source_kind SOURCE_PTRACE = {.name = "ptrace",
                                          .holds = true,
                                          .attempt = ptrace_attempt,
                                          .open = ptrace_open,
                                          .capture = ptrace_capture};
