#include "resume.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "../../clock.h"
#include "calls.h"
#include "guard.h"
#include "rest.h"

enum { STOP_BY_US = SIGTRAP | PTRACE_EVENT_STOP << 8, STOP_AT_CALL = SIGTRAP | 0x80 };

struct transfer {
  struct transfer *next;
  pid_t tid;               /* 0 once it has ended */
  struct system_call call; /* as it was made, with all that has been moved as its result */
  uint64_t pc, mask;
  int64_t deadline; /* from which its socket's timeout may have passed */
  long asked;       /* of the present piece */
  bool entered;
};

static void resume_set_mask(pid_t tid, uint64_t mask) {
  ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &mask);
}

static bool resume_next_piece(struct transfer *transfer, struct stop *stop, bool is_leaving) {
  struct system_call rest;
  transfer->asked = rest_next(stop->task, &transfer->call, &rest);
  bool gives_up = is_leaving || clock_now() > transfer->deadline;
  stop->noticed = transfer->asked < 0 || (transfer->asked > 0 && gives_up);
  if (transfer->asked <= 0 || gives_up) return false;
  transfer->entered = false;
  arch_repeat_call(transfer->tid, &rest, transfer->pc);
  ptrace(PTRACE_SYSCALL, transfer->tid, 0, 0);
  return true;
}

/* A traced thread is woken by signals that it ignores, so those are blocked meanwhile. */
static bool resume_begin(struct transfer **transfers, struct stop *stop, bool is_leaving) {
  pid_t tid = stop->task->tid;
  struct system_call rest;
  long moved = stop->call.result, left = rest_next(stop->task, &stop->call, &rest);
  if (stop->call.result != moved) arch_write_result(tid, stop->call.result);
  if (left == 0) return false;
  struct transfer *transfer = malloc(sizeof *transfer);
  stop->noticed = true;
  if (!transfer) return false;
  *transfer = (struct transfer){.next = *transfers, .call = stop->call, .pc = stop->pc};
  *transfers = transfer;
  int64_t timeout = calls_timeout(stop->task, &stop->call);
  transfer->deadline = timeout > 0 ? clock_now() + timeout / 2 : NEVER;
  if (ptrace(PTRACE_GETSIGMASK, tid, sizeof transfer->mask, &transfer->mask)) return false;
  resume_set_mask(tid, transfer->mask | guard_ignored_signals(stop->task));
  transfer->tid = tid;
  if (resume_next_piece(transfer, stop, is_leaving)) return true;
  resume_set_mask(tid, transfer->mask);
  transfer->tid = 0;
  return false;
}

/* A signal, an error or the end of the data ends the transfer, as it would have without us. */
static bool resume_go_on(struct transfer *transfer, struct stop *stop, bool is_leaving) {
  bool at_call = stop->status == STOP_AT_CALL;
  if (!transfer->entered && (at_call || (stop->status == STOP_BY_US && !is_leaving))) {
    transfer->entered = at_call;
    ptrace(PTRACE_SYSCALL, transfer->tid, 0, 0);
    return true;
  }
  long result = transfer->entered ? stop->call.result : -ERESTARTSYS;
  if (result > 0) rest_add(stop->task, &transfer->call, &stop->call);
  /* recvmmsg reports an interruption only in the next call, so that piece is tried again. If a real
   * signal was the cause, its stop comes before the next piece. */
  bool was_interrupted = at_call && (result == -ERESTARTSYS || result == -EINTR);
  long number = transfer->call.number;
  bool has_messages = result > 0 && (number == SYS_sendmmsg || number == SYS_recvmmsg);
  if (result == transfer->asked || was_interrupted || has_messages) {
    if (resume_next_piece(transfer, stop, is_leaving)) return true;
  } else {
    /* The rest may have had a timeout of its own. A splice says so of an empty pipe too. */
    stop->noticed = is_leaving || clock_now() > transfer->deadline ||
                    (result == -EAGAIN && transfer->call.number != SYS_splice);
  }
  arch_write_call(transfer->tid, &transfer->call, transfer->pc);
  resume_set_mask(transfer->tid, transfer->mask);
  transfer->tid = 0;
  return false;
}

/* Starts a wait again that has failed with EINTR, unless a signal's handler is to run. */
static void resume_wait(struct stop *stop) {
  pid_t tid = stop->task->tid;
  if (!stop->call.is_forgotten) {
    arch_write_result(tid, -ERESTARTNOHAND);
    return;
  }
  if (stop->signal || guard_awaits_handler(stop->task)) return;
  stop->noticed = !stop->risk; /* it may be no wait of ours, and is left as it is */
  if (stop->noticed) return;
  /* epoll_pwait's temporary signal mask still holds. Setting the mask restores the program's own,
   * so that no handler runs before the new call. */
  uint64_t mask;
  if (!ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask)) resume_set_mask(tid, mask);
  arch_repeat_call(tid, &stop->call, stop->pc);
}

bool resume_call(struct transfer **transfers, struct stop *stop, bool is_leaving) {
  const struct system_call *call = &stop->call;
  for (struct transfer *each = *transfers; each; each = each->next) {
    if (each->tid == stop->task->tid) return resume_go_on(each, stop, is_leaving);
  }
  if (stop->signal && guard_ignored_signals(stop->task) >> (stop->signal - 1) & 1) stop->signal = 0;
  /* A close that fails has closed all the same. */
  if (call->number >= 0 && call->result == -EINTR && call->number != SYS_close) resume_wait(stop);
  stop->noticed |=
      call->number >= 0 && call->is_forgotten && call->is_unreadable; /* it may be cut */
  bool is_ours = stop->status == STOP_BY_US || (stop->status < NSIG && !stop->signal);
  if (!is_ours || stop->risk < RISK_CUT || call->result <= 0) return false;
  return resume_begin(transfers, stop, is_leaving);
}

void resume_break_off(const struct transfer *transfers) {
  for (; transfers; transfers = transfers->next) {
    if (transfers->tid) ptrace(PTRACE_INTERRUPT, transfers->tid, 0, 0);
  }
}

void resume_free(struct transfer *transfers) {
  for (struct transfer *next; transfers; transfers = next) {
    next = transfers->next;
    free(transfers);
  }
}
