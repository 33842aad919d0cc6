#include "calls.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include "../../clock.h"

/* The most that Linux moves in one call. */
enum { LARGEST_TRANSFER = 0x7ffff000 };

/* No signal cuts a read of so few random bytes or zeros. */
enum { SMALL_READ = 256 };

enum file_kind { FILE_OTHER, FILE_PIPE, FILE_SOCKET, FILE_TERMINAL, FILE_ENDLESS };

/* Reads of /dev/zero, /dev/full, /dev/random and /dev/urandom are never short by themselves. */
static enum file_kind calls_file(const struct task *task, uint64_t fd) {
  char path[64];
  struct stat file;
  snprintf(path, sizeof path, "/proc/%d/fd/%d", task->tid, (int)fd);
  if (stat(path, &file)) return FILE_OTHER;
  if (S_ISFIFO(file.st_mode)) return FILE_PIPE;
  if (S_ISSOCK(file.st_mode)) return FILE_SOCKET;
  if (!S_ISCHR(file.st_mode)) return FILE_OTHER;
  if (major(file.st_rdev) != 1) return FILE_TERMINAL;
  unsigned number = minor(file.st_rdev);
  return number == 5 || (number >= 7 && number <= 9) ? FILE_ENDLESS : FILE_OTHER;
}

static bool calls_receives(long number) {
  return number == SYS_read || number == SYS_readv || number == SYS_preadv2 ||
         number == SYS_recvfrom || number == SYS_recvmsg || number == SYS_recvmmsg ||
         number == SYS_accept || number == SYS_accept4;
}

int64_t calls_timeout(const struct task *task, const struct system_call *call) {
  enum { PIDFD_OPEN = 434, PIDFD_GETFD = 438 }; /* from Linux 5.6 */
  uint64_t fd = call->arguments[call->number == SYS_splice ? 2 : 0];
  if (call->number == SYS_getrandom || calls_file(task, fd) != FILE_SOCKET) return 0;
  int process = (int)syscall(PIDFD_OPEN, task->pid, 0);
  int copy = process < 0 ? -1 : (int)syscall(PIDFD_GETFD, process, (int)fd, 0);
  struct timeval time = {0};
  int option = calls_receives(call->number) ? SO_RCVTIMEO : SO_SNDTIMEO;
  if (copy >= 0) getsockopt(copy, SOL_SOCKET, option, &time, &(socklen_t){sizeof time});
  if (copy >= 0) close(copy);
  if (process >= 0) close(process);
  return copy < 0 ? -1 : time.tv_sec * SECOND + time.tv_usec * 1000;
}

/* Whoever asked not to block expects short counts, and gets no EINTR. */
static bool calls_blocks(const struct task *task, uint64_t fd, uint64_t flags) {
  char name[32], text[128];
  snprintf(name, sizeof name, "fdinfo/%d", (int)fd);
  if (flags & MSG_DONTWAIT || !task_read_named(task, name, text, sizeof text)) return false;
  const char *mode = strstr(text, "flags:");
  return mode && !(strtoul(mode + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

/* Only a fatal signal cuts a write to a file, and a small one to a pipe is all or nothing. */
static enum risk calls_risk_of_writing(const struct task *task, uint64_t fd, uint64_t size,
                                       uint64_t flags) {
  enum file_kind kind = calls_file(task, fd);
  if (kind == FILE_OTHER || (kind == FILE_PIPE && size <= PIPE_BUF)) return RISK_NONE;
  return calls_blocks(task, fd, flags) ? RISK_CUT : RISK_NONE;
}

static enum risk calls_risk_of_reading(const struct task *task, uint64_t fd, uint64_t size,
                                       uint64_t flags) {
  enum file_kind kind = calls_file(task, fd);
  if (kind == FILE_ENDLESS) return size > SMALL_READ ? RISK_CUT : RISK_NONE;
  if (kind != FILE_SOCKET || !calls_blocks(task, fd, flags)) return RISK_NONE;
  if (!(flags & MSG_WAITALL)) return RISK_RESTART;
  return flags & (MSG_PEEK | MSG_TRUNC | MSG_OOB) ? RISK_LOSS : RISK_CUT;
}

static enum risk calls_risk_untimed(const struct task *task, const struct system_call *call) {
  enum { IO_PGETEVENTS = 333, IO_URING_ENTER = 426, EPOLL_PWAIT2 = 441 }; /* not in old headers */
  const uint64_t *a = call->arguments;
  switch (call->foreign ? -1 : call->number) {
    case SYS_write:
    case SYS_pwrite64:
      return calls_risk_of_writing(task, a[0], a[2], 0);
    case SYS_writev:
    case SYS_pwritev:
    case SYS_pwritev2:
      return calls_risk_of_writing(task, a[0], SIZE_MAX, 0);
    case SYS_sendto:
      return calls_risk_of_writing(task, a[0], a[2], a[3]);
    case SYS_sendmsg:
      return calls_risk_of_writing(task, a[0], SIZE_MAX, a[2]);
    case SYS_read:
    case SYS_pread64:
      return calls_risk_of_reading(task, a[0], a[2], 0);
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
      return calls_risk_of_reading(task, a[0], SIZE_MAX, 0);
    case SYS_recvfrom:
      return calls_risk_of_reading(task, a[0], a[2], a[3]);
    case SYS_recvmsg:
      return calls_risk_of_reading(task, a[0], SIZE_MAX, a[2]);
    case SYS_sendmmsg:
    case SYS_recvmmsg:
      if (a[3] & MSG_WAITFORONE) return RISK_RESTART;
      return calls_blocks(task, a[0], a[3]) ? RISK_LOSS : RISK_NONE; /* at worst */
    case SYS_sendfile: /* into a pipe, it moves what fits and no more */
      return calls_file(task, a[0]) != FILE_PIPE && calls_blocks(task, a[0], 0) ? RISK_CUT
                                                                                : RISK_NONE;
    case SYS_splice:
      return calls_file(task, a[2]) != FILE_PIPE && calls_blocks(task, a[2], 0) ? RISK_CUT
                                                                                : RISK_RESTART;
    case SYS_copy_file_range:
      return RISK_CUT;
    case SYS_getrandom:
      return a[1] > SMALL_READ ? RISK_CUT : RISK_NONE;
    case SYS_fallocate: /* before Linux 6.10, a tmpfs undoes all its progress */
      return RISK_UNDO;
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
    case EPOLL_PWAIT2:
    case SYS_rt_sigtimedwait:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_io_getevents:
    case IO_PGETEVENTS:
    case IO_URING_ENTER:
      return RISK_RESTART;
    default:
      return RISK_NONE;
  }
}

/* A socket's calls start again by themselves unless it has a timeout. If it has, the rest of a
 * transfer would get all of it anew. */
enum risk calls_risk(const struct task *task, const struct system_call *call) {
  enum risk risk = calls_risk_untimed(task, call);
  if (risk == RISK_CUT) return calls_timeout(task, call) > 0 ? RISK_LOSS : risk;
  bool on_socket = risk == RISK_RESTART && calls_receives(call->number);
  return on_socket && calls_timeout(task, call) == 0 ? RISK_NONE : risk;
}

static long calls_left(uint64_t size, uint64_t moved) {
  if (size > LARGEST_TRANSFER) size = LARGEST_TRANSFER;
  return moved < size ? (long)(size - moved) : 0;
}

/* What is left of the first buffer of a vector that is not full. Each is moved by a call of its
 * own, so that no new vector has to be put into the program's memory. */
static long calls_rest_of_vector(const struct task *task, uint64_t vector, uint64_t count,
                                 uint64_t moved, uint64_t *buffer) {
  for (uint64_t i = 0; i < count; i++) {
    struct iovec part;
    if (task_read_memory(task->tid, vector + i * sizeof part, &part, sizeof part) < 0) return -1;
    *buffer = (uintptr_t)part.iov_base + moved;
    if (moved < part.iov_len) return calls_left(part.iov_len, moved);
    moved -= part.iov_len;
  }
  return 0;
}

/* A message's ancillary data is sent with its first byte, but may be received with any. */
static long calls_rest_of_message(const struct task *task, const struct system_call *call,
                                  long moved, uint64_t *buffer) {
  struct msghdr message;
  if (task_read_memory(task->tid, call->arguments[1], &message, sizeof message) < 0) return -1;
  long left =
      calls_rest_of_vector(task, (uintptr_t)message.msg_iov, message.msg_iovlen, moved, buffer);
  bool is_lost = message.msg_control || call->arguments[2] & MSG_PEEK;
  return left && call->number == SYS_recvmsg && is_lost ? -1 : left;
}

/* On a stream, the kernel counts a message that it has moved only in part. The last one can be
 * finished by itself. Returns 0 if all are whole. */
static long calls_rest_of_torn(const struct task *task, const struct system_call *call,
                               struct system_call *rest) {
  const uint64_t *a = call->arguments;
  bool sends = call->number == SYS_sendmmsg;
  for (long i = 0; i < call->result && (sends || a[3] & MSG_WAITALL); i++) {
    struct mmsghdr each;
    uint64_t buffer = 0;
    if (task_read_memory(task->tid, a[1] + i * sizeof each, &each, sizeof each) < 0) return -1;
    long left = calls_rest_of_vector(task, (uintptr_t)each.msg_hdr.msg_iov, each.msg_hdr.msg_iovlen,
                                     each.msg_len, &buffer);
    if (left == 0) continue;
    *rest = (struct system_call){.number = sends ? SYS_sendto : SYS_recvfrom,
                                 .arguments = {a[0], buffer, 0, a[3]}};
    return i + 1 == call->result && (sends || !each.msg_hdr.msg_control) ? left : -1;
  }
  return 0;
}

/* Sets `rest` but for its size, and tells which argument that is. */
static long calls_describe_rest(const struct task *task, const struct system_call *call,
                                struct system_call *rest, int *size_at) {
  const uint64_t *a = call->arguments;
  uint64_t *r = rest->arguments;
  long moved = call->result;
  *rest = *call;
  *size_at = 2;
  switch (call->number) {
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2: /* of a device or a socket, which have no position */
      rest->number = SYS_read;
      return calls_rest_of_vector(task, a[1], a[2], moved, &r[1]);
    case SYS_writev:
    case SYS_pwritev:
    case SYS_pwritev2:
      rest->number = SYS_write;
      return calls_rest_of_vector(task, a[1], a[2], moved, &r[1]);
    case SYS_sendmsg:
    case SYS_recvmsg:
      *rest =
          (struct system_call){.number = call->number == SYS_sendmsg ? SYS_sendto : SYS_recvfrom,
                               .arguments = {a[0], 0, 0, a[2]}};
      return calls_rest_of_message(task, call, moved, &r[1]);
    case SYS_sendmmsg:
    case SYS_recvmmsg: {
      r[1] += moved * sizeof(struct mmsghdr);
      long torn = calls_rest_of_torn(task, call, rest);
      return torn ? torn : calls_left((unsigned)a[2], moved);
    }
    case SYS_splice: /* it returns when the pipe is empty, and so must the rest */
      r[5] |= SPLICE_F_NONBLOCK;
      return calls_left(a[*size_at = 4], moved);
    case SYS_copy_file_range: /* these have moved their own positions */
      return calls_left(a[*size_at = 4], moved);
    case SYS_sendfile:
      return calls_left(a[*size_at = 3], moved);
    case SYS_getrandom:
      r[0] += moved;
      return calls_left(a[*size_at = 1], moved);
    default:
      r[1] += moved;
      bool peeks = call->number == SYS_recvfrom && a[3] & MSG_PEEK;
      return peeks && calls_left(a[2], moved) ? -1 : calls_left(a[2], moved);
  }
}

long calls_rest(const struct task *task, const struct system_call *call, struct system_call *rest) {
  int size_at;
  long moved = call->result;
  long left = moved >= LARGEST_TRANSFER ? 0 : calls_describe_rest(task, call, rest, &size_at);
  if (left <= 0) return left;
  if (left > LARGEST_TRANSFER - moved) left = LARGEST_TRANSFER - moved;
  rest->arguments[size_at] = left;
  return left;
}

bool calls_was_small(const struct task *task, const struct system_call *call) {
  struct system_call rest;
  return call->result > 0 && call->result <= PIPE_BUF && calls_rest(task, call, &rest) == 0;
}

void calls_add(const struct task *task, struct system_call *call, const struct system_call *rest) {
  bool counts_messages = call->number == SYS_sendmmsg || call->number == SYS_recvmmsg;
  if (!counts_messages || rest->number == call->number) {
    call->result += rest->result;
    return;
  }
  unsigned length = 0;
  uint64_t at = call->arguments[1] + (call->result - 1) * sizeof(struct mmsghdr) +
                offsetof(struct mmsghdr, msg_len);
  task_read_memory(task->tid, at, &length, sizeof length);
  length += rest->result;
  struct iovec remote = {(void *)at, sizeof length}; /* NOLINT(performance-no-int-to-ptr) */
  process_vm_writev(task->tid, &(struct iovec){&length, sizeof length}, 1, &remote, 1, 0);
}
