#include "seize.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../clock.h"
#include "resume.h"

#define OWN_TRACEES (__WALL | __WNOTHREAD)
#define UNBLOCK_INTERVAL (10 * MILLISECOND)

static _Thread_local struct snapshot *volatile own_snapshots;

/* A traced thread's end is complete only once the tracer has taken it. An exec waits for that,
 * with a lock that PTRACE_SEIZE needs. So a timer breaks into a seize that waits, for this. */
static void seize_pass_on_exits(int number) {
  (void)number;
  int saved = errno;
  for (struct snapshot *each = own_snapshots; each; each = each->next) {
    siginfo_t child = {0};
    if (!each->interrupted) continue;
    waitid(P_PID, each->task->tid, &child, WEXITED | WNOHANG | WNOWAIT | OWN_TRACEES);
    if (child.si_pid && child.si_code != CLD_TRAPPED) waitpid(child.si_pid, NULL, OWN_TRACEES);
  }
  errno = saved;
}

bool seize_open(struct tracer *tracer) {
  struct sigaction action = {.sa_handler = seize_pass_on_exits};
  sigaction(SEIZE_SIGNAL, &action, NULL);
  sigset_t own;
  sigemptyset(&own);
  sigaddset(&own, SEIZE_SIGNAL);
  pthread_sigmask(SIG_UNBLOCK, &own, NULL);
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SEIZE_SIGNAL};
  event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
  return timer_create(CLOCK_MONOTONIC, &event, &tracer->timer) == 0;
}

void seize_close(struct tracer *tracer) { timer_delete(tracer->timer); }

static void seize_set_timer(struct tracer *tracer, int64_t interval) {
  struct itimerspec times = {clock_timespec(interval), clock_timespec(interval)};
  timer_settime(tracer->timer, 0, &times, NULL);
}

static bool seize_interrupt(struct snapshot *snapshot) {
  struct task *task = snapshot->task;
  if (atomic_exchange(&task->held, true)) {
    snapshot->seen = SEEN_HELD;
    return false;
  }
  if (ptrace(PTRACE_SEIZE, task->tid, 0, PTRACE_O_TRACESYSGOOD) == 0) {
    ptrace(PTRACE_INTERRUPT, task->tid, 0, 0);
    snapshot->interrupted = true;
    return true;
  }
  task_refuse(snapshot, errno);
  task->held = false;
  return false;
}

static void seize_forget(struct snapshot *snapshot) {
  if (!snapshot || !snapshot->interrupted) return;
  if (!snapshot->done) snapshot->seen = SEEN_GONE;
  snapshot->interrupted = false;
  snapshot->task->held = false;
  snapshot->done = true;
}

/* `snapshot` is NULL for a thread that took its leader's id in an exec. */
static void seize_serve(struct tracer *tracer, struct snapshot *snapshot, pid_t tid, int stop,
                        struct transfer **transfers) {
  struct registers registers;
  struct system_call call;
  if (arch_read(tid, &registers, &call)) {
    bool first = snapshot && !snapshot->done;
    if (first) {
      snapshot->registers = registers;
      snapshot->call = call.foreign ? -1 : call.number;
      if (registers.known) task_copy_stack(snapshot);
      snapshot->done = true;
    }
    bool may_finish = first && tracer->options.finish_calls && !tracer->leaving;
    if (resume_call(transfers, tid, stop, &call, registers.values[REGISTER_PC], may_finish)) return;
  }
  long signal =
      stop < NSIG ? stop : 0; /* one that was on its way; a group stop resumes by itself */
  ptrace(PTRACE_DETACH, tid, 0, signal);
  seize_forget(snapshot);
}

/* Stops are looked at and never taken: the kernel then still delivers a signal if we are killed. */
static void seize_release_all(struct tracer *tracer, struct snapshot *first) {
  struct transfer *transfers = NULL;
  for (;;) {
    siginfo_t child;
    if (tracer->leaving) resume_break_off(transfers);
    if (waitid(P_ALL, 0, &child, WEXITED | WSTOPPED | WNOWAIT | OWN_TRACEES)) {
      if (errno == EINTR) continue;
      break;
    }
    struct snapshot *snapshot = first;
    while (snapshot && !(snapshot->interrupted && snapshot->task->tid == child.si_pid)) {
      snapshot = snapshot->next;
    }
    if (child.si_code == CLD_TRAPPED) {
      seize_serve(tracer, snapshot, child.si_pid, child.si_status, &transfers);
    } else {
      waitpid(child.si_pid, NULL, WNOHANG | OWN_TRACEES);
      seize_forget(snapshot);
    }
  }
  resume_free(transfers);
  for (struct snapshot *each = first; each; each = each->next) seize_forget(each);
}

void seize_all(struct tracer *tracer, struct snapshot *first) {
  int held = 0;
  bool timed = false;
  own_snapshots = first;
  for (struct snapshot *each = first; each; each = each->next) {
    task_look(each, tracer->options.stacks);
    bool wanted = each->seen == SEEN_RUNNING && each->stat.program && tracer->options.stacks;
    if (wanted && held && !timed) {
      seize_set_timer(tracer, UNBLOCK_INTERVAL);
      timed = true;
    }
    if (wanted && seize_interrupt(each)) {
      held++;
    } else {
      each->done = true;
    }
  }
  if (timed) seize_set_timer(tracer, 0);
  own_snapshots = NULL;
  if (held) seize_release_all(tracer, first);
}

bool seize_is_filtered(void) {
  if (prctl(PR_GET_SECCOMP) <= 0) return false;
  pid_t child = fork();
  if (child == 0) {
    char byte = 0, copy;
    prctl(PR_SET_DUMPABLE, 0);
    bool traces = ptrace(PTRACE_SEIZE, 0, 0, 0) && errno == ESRCH;
    _exit(traces && task_read_memory(getpid(), (uintptr_t)&byte, &copy, 1) == 1 ? 0 : 1);
  }
  int status = 0;
  if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return status != 0;
}
