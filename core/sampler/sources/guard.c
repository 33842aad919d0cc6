#include "guard.h"

#include <signal.h>
#include <sys/ptrace.h>

#include "../../clock.h"
#include "../../textfile.h"

/* System time grows in steps of 10 ms, so a thread that is there a fifth of its time shows it
 * this often. */
#define LATELY (50 * MILLISECOND)

/* A transfer that blocks does so again and again, unless its thread is kept from a CPU. */
#define JUST_NOW (8 * MILLISECOND)

/* LeakSanitizer reserves this much, and AddressSanitizer more. */
#define VAST (UINT64_C(1) << 41)

enum { MOST_PEEKED = 8 };

static uint64_t guard_bit(int signal) { return UINT64_C(1) << (signal - 1); }

uint64_t guard_ignored_signals(const struct task *task) {
  char status[STATUS_SIZE];
  task_read_named(task, "status", status, sizeof status);
  uint64_t by_default = guard_bit(SIGCHLD) | guard_bit(SIGURG) | guard_bit(SIGWINCH);
  return textfile_number(status, "\nSigIgn:", 16) |
         (by_default & ~textfile_number(status, "\nSigCgt:", 16));
}

bool guard_awaits_handler(const struct task *task) {
  char status[STATUS_SIZE];
  task_read_named(task, "status", status, sizeof status);
  uint64_t pending =
      textfile_number(status, "\nSigPnd:", 16) | textfile_number(status, "\nShdPnd:", 16);
  return pending & textfile_number(status, "\nSigCgt:", 16) &
         ~textfile_number(status, "\nSigBlk:", 16);
}

bool guard_is_addressee(const struct snapshot *snapshot) {
  const struct task *task = snapshot->task;
  char children[8];
  if (snapshot->stat.threads < 2) return false;
  return task->tid == task->pid || snapshot->caution & CAUTION_PARENT ||
         task_read_named(task, "children", children, sizeof children);
}

bool guard_has_stray_signal(const struct task *task, int status) {
  siginfo_t pending[MOST_PEEKED];
  struct __ptrace_peeksiginfo_args shared = {.flags = PTRACE_PEEKSIGINFO_SHARED, .nr = MOST_PEEKED};
  long count = ptrace(PTRACE_PEEKSIGINFO, task->tid, &shared, pending);
  uint64_t seen = status < NSIG ? guard_bit(status) : 0;
  for (long i = 0; i < count; i++) seen |= guard_bit(pending[i].si_signo);
  uint64_t blocked = 0;
  if (seen) ptrace(PTRACE_GETSIGMASK, task->tid, sizeof blocked, &blocked);
  return seen && seen & ~blocked & guard_ignored_signals(task);
}

/* The first look counts the waits of the thread's whole life, less the few of any program's
 * start. */
static bool guard_has_blocked(struct snapshot *snapshot) {
  enum { AT_START = 2 };
  char status[STATUS_SIZE];
  task_read_named(snapshot->task, "status", status, sizeof status);
  uint64_t before = snapshot->history.waits ? snapshot->history.waits : AT_START;
  snapshot->history.waits = textfile_number(status, "\nvoluntary_ctxt_switches:", 10);
  if (snapshot->history.waits > before) snapshot->history.blocked_at = clock_now();
  return clock_now() - snapshot->history.blocked_at < JUST_NOW;
}

static bool guard_was_in_kernel(struct snapshot *snapshot) {
  struct task_history *history = &snapshot->history;
  const struct task_stat *stat = &snapshot->stat;
  bool is_first = !history->in_kernel_at;
  bool has_run_there = is_first ? 5 * stat->system_ticks > stat->user_ticks
                                : stat->system_ticks > history->system_ticks;
  int64_t now = clock_now();
  history->system_ticks = stat->system_ticks;
  if (is_first || has_run_there) history->in_kernel_at = has_run_there ? now : 1;
  return now - history->in_kernel_at < LATELY;
}

enum spared guard_spares(struct snapshot *snapshot) {
  unsigned caution = snapshot->caution;
  bool was_in_kernel = guard_was_in_kernel(snapshot);
  if (caution & CAUTION_SANITIZER && snapshot->stat.address_space >= VAST) return SPARED_SANITIZER;
  if (caution & CAUTION_WAITS && guard_has_blocked(snapshot)) return SPARED_WAITS;
  if (caution & CAUTION_CALL || (caution & CAUTION_KERNEL && was_in_kernel)) return SPARED_CALL;
  return SPARED_NOT;
}
