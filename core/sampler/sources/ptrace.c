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
#include "family.h"
#include "guard.h"
#include "rest.h"
#include "resume.h"

#define OWN_TRACEES (__WALL | __WNOTHREAD)
#define UNBLOCK_INTERVAL (5 * MILLISECOND)

static _Thread_local struct snapshot *volatile own_snapshots;

/* A traced thread that exits lingers until its tracer reaps it. An exec waits for that while it
 * holds a lock that PTRACE_SEIZE needs. So no catcher may wait for long without reaping, neither in
 * a seize nor for another catcher, which may be in one. */
static void ptrace_reap(const struct snapshot *first) {
  for (const struct snapshot *each = first; each; each = each->next) {
    siginfo_t child = {0};
    if (!each->awaited) continue;
    waitid(P_PID, each->task->tid, &child, WEXITED | WNOHANG | WNOWAIT | OWN_TRACEES);
    if (child.si_pid && child.si_code != CLD_TRAPPED) waitpid(child.si_pid, NULL, OWN_TRACEES);
  }
}

/* The handler of the timer that breaks into a blocked seize. */
static void ptrace_pass_on_exits(int number) {
  (void)number;
  int saved = errno;
  ptrace_reap(own_snapshots);
  errno = saved;
}

static int ptrace_attempt(void) {
  if (ptrace(PTRACE_SEIZE, 0, 0, 0) && errno != ESRCH) return errno;
  return SOURCE_BLOCKED.attempt();
}

static int ptrace_open(struct source *source) {
  (void)source;
  struct sigaction action = {.sa_handler = ptrace_pass_on_exits};
  return sigaction(CATCHER_SIGNAL, &action, NULL) ? errno : 0;
}

static bool ptrace_start_timer(timer_t *timer) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = CATCHER_SIGNAL};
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
  snapshot_refuse(snapshot, errno);
  task->held = false;
  return false;
}

static void ptrace_forget(struct snapshot *snapshot) {
  if (!snapshot || !snapshot->awaited) return;
  if (!snapshot->done) snapshot->seen = SEEN_GONE;
  snapshot->awaited = false;
  snapshot->task->held = false;
  family_dismiss(snapshot);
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
static void ptrace_serve(struct capture *capture, struct snapshot *first, struct snapshot *snapshot,
                         pid_t tid, int status, struct transfer **transfers) {
  struct registers registers;
  /* A status beyond NSIG is a stop of ours or of the whole group, and has no signal to pass on. */
  struct stop stop = {.status = status, .signal = status < NSIG ? status : 0};
  if (snapshot && arch_read(tid, &registers, &stop.call)) {
    stop.task = snapshot->task;
    stop.pc = registers.values[REGISTER_PC];
    if (!snapshot->done) {
      snapshot->registers = registers;
      snapshot->call = stop.call;
      snapshot->risk = stop.risk = calls_risk(stop.task, &stop.call);
      if (stop.risk == RISK_CUT && rest_was_small(stop.task, &stop.call))
        snapshot->risk = RISK_NONE;
      snapshot->history.waits += snapshot->history.waits > 0; /* this stop counts as one */
      if (registers.known) snapshot_copy_stack(snapshot);
      snapshot_copy_chain(snapshot);
      if (snapshot->is_addressee) family_note_stop(snapshot, capture->held_at);
      snapshot->met_signal = snapshot->is_addressee && guard_has_stray_signal(stop.task, status);
      capture->source->disturbed += snapshot->met_signal && snapshot->family->is_overdue;
      capture->source->disturbed += ptrace_has_spoiled_exec(tid, &stop.call);
    }
    bool goes_on = resume_call(transfers, &stop, capture->leaving);
    capture->source->disturbed += stop.noticed;
    if (goes_on) family_dismiss(snapshot); /* its transfer may be waiting for the others */
    bool waits = !goes_on && !snapshot->is_addressee;
    while (waits && !family_await_release(snapshot, UNBLOCK_INTERVAL)) ptrace_reap(first);
    snapshot->done = true;
    if (goes_on) return;
  }
  ptrace(PTRACE_DETACH, tid, 0, (long)stop.signal);
  ptrace_forget(snapshot);
}

/* Serves the next stop of a thread, or of any if `tid` is 0. Returns errno if there is none.
 * WNOWAIT leaves the stop pending, so the kernel still delivers its signal if benchlua is
 * killed. */
static int ptrace_serve_next(struct capture *capture, struct snapshot *first, pid_t tid,
                             struct transfer **transfers) {
  siginfo_t child;
  if (waitid(tid ? P_PID : P_ALL, tid, &child, WEXITED | WSTOPPED | WNOWAIT | OWN_TRACEES)) {
    return errno;
  }
  struct snapshot *snapshot = first;
  while (snapshot && !(snapshot->awaited && snapshot->task->tid == child.si_pid)) {
    snapshot = snapshot->next;
  }
  if (child.si_code == CLD_TRAPPED) {
    ptrace_serve(capture, first, snapshot, child.si_pid, child.si_status, transfers);
  } else {
    waitpid(child.si_pid, NULL, WNOHANG | OWN_TRACEES);
    ptrace_forget(snapshot);
  }
  return 0;
}

/* What one catcher holds at one moment. */
struct holding {
  int held;
  bool is_timed;
  timer_t timer;
};

static void ptrace_hold(struct holding *holding, struct snapshot *snapshot) {
  bool needs_timer = holding->held || snapshot->is_addressee;
  if (needs_timer && !holding->is_timed) holding->is_timed = ptrace_start_timer(&holding->timer);
  holding->held += (!needs_timer || holding->is_timed) && ptrace_interrupt(snapshot);
}

static void ptrace_hold_all(struct holding *holding, struct snapshot *first) {
  for (struct snapshot *each = first; each; each = each->next) {
    snapshot_look(each, true);
    if (each->seen == SEEN_BLOCKED) each->risk = calls_risk(each->task, &each->call);
    bool runs = each->seen == SEEN_RUNNING && each->stat.program;
    if (runs) each->spared = guard_spares(each);
    each->is_addressee = runs && !each->spared && guard_is_addressee(each);
    if (runs && !each->spared && !each->is_addressee) ptrace_hold(holding, each);
    family_report(each);
    each->done = !each->awaited && !each->is_addressee;
  }
  for (struct snapshot *each = first; each; each = each->next) {
    if (!each->is_addressee) continue;
    each->spared = family_covers(each) ? SPARED_NOT : SPARED_SIGNALS;
    if (!each->spared) ptrace_hold(holding, each);
    if (each->awaited) continue;
    family_dismiss(each);
    each->done = true;
  }
}

/* The addressees are let go first. The timer breaks into the wait for one that does not stop. */
static void ptrace_take(struct capture *capture, struct snapshot *first) {
  struct holding holding = {0};
  struct transfer *transfers = NULL;
  own_snapshots = first;
  ptrace_hold_all(&holding, first);
  capture->held_at = clock_now();
  for (struct snapshot *each = first; each; each = each->next) {
    bool was_blocked = false;
    while (each->is_addressee && ptrace_serve_next(capture, first, each->task->tid, &transfers)) {
      if (capture->leaving) each->family->is_overdue = true;
      if (!family_still_waits_for(each, &was_blocked)) break;
    }
  }
  if (holding.is_timed) timer_delete(holding.timer);
  own_snapshots = NULL;
  for (int error = 0; holding.held && (!error || error == EINTR);) {
    if (capture->leaving) resume_break_off(transfers);
    error = ptrace_serve_next(capture, first, 0, &transfers);
  }
  resume_free(transfers);
  for (struct snapshot *each = first; each; each = each->next) ptrace_forget(each);
}

static void ptrace_prepare(struct source *source, struct moment *moment) {
  (void)source;
  family_gather(moment);
}

const struct source_kind SOURCE_PTRACE = {.name = "ptrace",
                                          .holds = true,
                                          .attempt = ptrace_attempt,
                                          .open = ptrace_open,
                                          .prepare = ptrace_prepare,
                                          .take = ptrace_take};
