#include "resume.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

/* The kernel's own result for "start again, unless a signal handler runs: then EINTR". */
enum { ERESTARTNOHAND = 514 };
enum { STOP_BY_US = SIGTRAP | PTRACE_EVENT_STOP << 8, STOP_AT_CALL = SIGTRAP | 0x80 };
enum { LARGEST_TRANSFER = 0x7ffff000 };

struct transfer {
  struct transfer *next;
  pid_t tid;
  struct system_call call; /* as it was cut short */
  uint64_t pc;
  bool entered;
};

/* /dev/zero, /dev/random and /dev/urandom. From anything else, a short read is the usual thing. */
static bool resume_reads_in_full(pid_t tid, int fd) {
  char path[64];
  struct stat file;
  snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, fd);
  if (stat(path, &file) || !S_ISCHR(file.st_mode)) return false;
  dev_t device = file.st_rdev;
  return device == makedev(1, 5) || device == makedev(1, 8) || device == makedev(1, 9);
}

/* For a call that would have moved more but for the stop: which argument is its buffer. The size
 * is the next. Else -1. */
static int resume_buffer_of(pid_t tid, const struct system_call *call) {
  int buffer = call->number == SYS_getrandom ? 0 : 1;
  if (call->foreign || call->result <= 0 || call->result >= LARGEST_TRANSFER) return -1;
  if ((uint64_t)call->result >= call->arguments[buffer + 1]) return -1;
  switch (call->number) {
    case SYS_write:
    case SYS_sendto:
    case SYS_getrandom:
      return buffer;
    case SYS_recvfrom:
      return call->arguments[3] == MSG_WAITALL ? buffer : -1;
    case SYS_read:
      return resume_reads_in_full(tid, (int)call->arguments[0]) ? buffer : -1;
    default:
      return -1;
  }
}

static bool resume_begin(struct transfer **transfers, pid_t tid, const struct system_call *call,
                         uint64_t pc) {
  int buffer = resume_buffer_of(tid, call);
  struct transfer *transfer = buffer < 0 ? NULL : malloc(sizeof *transfer);
  if (!transfer) return false;
  *transfer = (struct transfer){.next = *transfers, .tid = tid, .call = *call, .pc = pc};
  *transfers = transfer;
  struct system_call rest = *call;
  rest.arguments[buffer] += call->result;
  rest.arguments[buffer + 1] -= call->result;
  rest.result = call->number; /* one register holds both */
  arch_write_call(tid, &rest, pc - SYSTEM_CALL_SIZE);
  ptrace(PTRACE_SYSCALL, tid, 0, 0);
  return true;
}

/* A signal that comes first ends the transfer, as it would have without us. */
static bool resume_go_on(struct transfer *transfer, int stop, long result) {
  if (stop == STOP_AT_CALL && !transfer->entered) {
    ptrace(PTRACE_SYSCALL, transfer->tid, 0, 0);
    return transfer->entered = true;
  }
  if (transfer->entered && result > 0) transfer->call.result += result;
  arch_write_call(transfer->tid, &transfer->call, transfer->pc);
  transfer->tid = 0;
  return false;
}

bool resume_call(struct transfer **transfers, pid_t tid, int stop, const struct system_call *call,
                 uint64_t pc, bool may_finish) {
  for (struct transfer *each = *transfers; each; each = each->next) {
    if (each->tid == tid) return resume_go_on(each, stop, call->result);
  }
  /* Most calls start again by themselves. epoll_wait, sigtimedwait and sockets with a timeout do
   * not. A close that fails has closed all the same. */
  if (call->number >= 0 && call->result == -EINTR && call->number != SYS_close) {
    arch_write_result(tid, -ERESTARTNOHAND);
  }
  return may_finish && stop == STOP_BY_US && resume_begin(transfers, tid, call, pc);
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
