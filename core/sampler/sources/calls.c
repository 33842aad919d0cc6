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
#include <unistd.h>

#include "../../clock.h"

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

static bool calls_is_epoll(const struct task *task, uint64_t fd) {
  char path[64], target[32] = {0};
  snprintf(path, sizeof path, "/proc/%d/fd/%d", task->tid, (int)fd);
  return readlink(path, target, sizeof target - 1) > 0 && strstr(target, "[eventpoll]");
}

static bool calls_receives(long number) {
  return number == SYS_read || number == SYS_readv || number == SYS_preadv2 ||
         number == SYS_recvfrom || number == SYS_recvmsg || number == SYS_recvmmsg ||
         number == SYS_accept || number == SYS_accept4;
}

/* Returns false if the kernel lends no copy of the socket. */
static bool calls_read_option(const struct task *task, uint64_t fd, int option, void *value,
                              socklen_t size) {
  int process = (int)syscall(CALL_PIDFD_OPEN, task->pid, 0);
  int copy = process < 0 ? -1 : (int)syscall(CALL_PIDFD_GETFD, process, (int)fd, 0);
  if (copy >= 0) getsockopt(copy, SOL_SOCKET, option, value, &size);
  if (copy >= 0) close(copy);
  if (process >= 0) close(process);
  return copy >= 0;
}

int64_t calls_timeout(const struct task *task, const struct system_call *call) {
  uint64_t fd = call->arguments[call->number == SYS_splice ? 2 : 0];
  if (call->number == SYS_getrandom || calls_file(task, fd) != FILE_SOCKET) return 0;
  struct timeval time = {0};
  int option = calls_receives(call->number) ? SO_RCVTIMEO : SO_SNDTIMEO;
  if (!calls_read_option(task, fd, option, &time, sizeof time)) return -1;
  return clock_of_timeval(time);
}

int calls_socket_type(const struct task *task, uint64_t fd) {
  int type = 0;
  calls_read_option(task, fd, SO_TYPE, &type, sizeof type);
  return type;
}

/* A caller that asked not to block expects short counts, and gets no EINTR. */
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
  int type = calls_socket_type(task, fd);
  if (type && type != SOCK_STREAM) return RISK_RESTART; /* a datagram is whole, however short */
  return !type || flags & (MSG_PEEK | MSG_TRUNC | MSG_OOB) ? RISK_LOSS : RISK_CUT;
}

static enum risk calls_risk_untimed(const struct task *task, const struct system_call *call) {
  const uint64_t *a = call->arguments;
  switch (call->is_unreadable ? NO_CALL : call->number) {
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
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
    case CALL_EPOLL_PWAIT2:
      return calls_is_epoll(task, a[0]) ? RISK_RESTART : RISK_NONE;
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_rt_sigtimedwait:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_io_getevents:
    case CALL_IO_PGETEVENTS:
    case CALL_IO_URING_ENTER:
      return RISK_RESTART;
    default:
      return RISK_NONE;
  }
}

/* A socket's calls restart by themselves unless it has a timeout. With one, the rest of a cut
 * transfer would get the whole timeout again. */
enum risk calls_risk(const struct task *task, const struct system_call *call) {
  enum risk risk = calls_risk_untimed(task, call);
  if (risk == RISK_CUT) return calls_timeout(task, call) > 0 ? RISK_LOSS : risk;
  bool on_socket = risk == RISK_RESTART && calls_receives(call->number);
  return on_socket && calls_timeout(task, call) == 0 ? RISK_NONE : risk;
}
