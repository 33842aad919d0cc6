#include "rest.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "calls.h"

/* The most that Linux moves in one call. */
enum { LARGEST_TRANSFER = 0x7ffff000 };

static long rest_left(uint64_t size, uint64_t moved) {
  if (size > LARGEST_TRANSFER) size = LARGEST_TRANSFER;
  return moved < size ? (long)(size - moved) : 0;
}

/* Returns what is left of a vector's first unfinished buffer. Each buffer gets a call of its own,
 * so that no new vector has to be put into the program's memory. */
static long rest_of_vector(const struct task *task, uint64_t vector, uint64_t count, uint64_t moved,
                           uint64_t *buffer) {
  for (uint64_t i = 0; i < count; i++) {
    struct iovec part;
    if (remote_read(task->tid, vector + i * sizeof part, &part, sizeof part) < 0) return -1;
    *buffer = (uintptr_t)part.iov_base + moved;
    if (moved < part.iov_len) return rest_left(part.iov_len, moved);
    moved -= part.iov_len;
  }
  return 0;
}

/* A message's ancillary data is sent with its first byte, but may be received with any. */
static long rest_of_message(const struct task *task, const struct system_call *call, long moved,
                            uint64_t *buffer) {
  struct msghdr message;
  if (remote_read(task->tid, call->arguments[1], &message, sizeof message) < 0) return -1;
  long left = rest_of_vector(task, (uintptr_t)message.msg_iov, message.msg_iovlen, moved, buffer);
  bool is_lost = message.msg_control || call->arguments[2] & MSG_PEEK;
  return left && call->number == SYS_recvmsg && is_lost ? -1 : left;
}

static bool rest_write_memory(const struct task *task, uint64_t address, void *data, size_t size) {
  struct iovec remote = remote_at(address, size);
  return process_vm_writev(task->tid, &(struct iovec){data, size}, 1, &remote, 1, 0) > 0;
}

static uint64_t rest_message_at(const struct system_call *call, long index) {
  return call->arguments[1] + index * sizeof(struct mmsghdr);
}

static bool rest_read_message(const struct task *task, const struct system_call *call, long index,
                              struct mmsghdr *message) {
  return remote_read(task->tid, rest_message_at(call, index), message, sizeof *message) > 0;
}

static void rest_set_length(const struct task *task, const struct system_call *call, long index,
                            unsigned length) {
  uint64_t at = rest_message_at(call, index) + offsetof(struct mmsghdr, msg_len);
  rest_write_memory(task, at, &length, sizeof length);
}

/* Copies between our bytes and a message's buffers, as far as both reach. */
static ssize_t rest_copy_message(const struct task *task, const struct msghdr *message,
                                 struct iovec bytes, bool writes) {
  struct iovec parts[IOV_MAX];
  size_t count = message->msg_iovlen;
  if (count > IOV_MAX || message->msg_control) return -1;
  if (remote_read(task->tid, (uintptr_t)message->msg_iov, parts, count * sizeof *parts) < 0) {
    return -1;
  }
  return (writes ? process_vm_writev : process_vm_readv)(task->tid, &bytes, 1, parts, count, 0);
}

/* The bytes of the messages from `first` on, end to end. */
static bool rest_gather(const struct task *task, const struct system_call *call, long first,
                        struct iovec *all) {
  for (long i = first; i < call->result; i++) {
    struct mmsghdr each;
    if (!rest_read_message(task, call, i, &each)) return false;
    char *grown = realloc(all->iov_base, all->iov_len + each.msg_len + 1);
    if (!grown) return false;
    struct iovec bytes = {grown + all->iov_len, each.msg_len};
    *all = (struct iovec){grown, all->iov_len + each.msg_len};
    if (rest_copy_message(task, &each.msg_hdr, bytes, false) != each.msg_len) return false;
  }
  return true;
}

/* After a message that it has received only in part, recvmmsg goes on with the next. This moves the
 * later bytes up, so that only the last message is short. Messages that become empty are not
 * counted. */
static bool rest_close_gaps(const struct task *task, struct system_call *call, long torn) {
  struct iovec all = {0};
  bool is_sound = rest_gather(task, call, torn, &all);
  long count = torn;
  for (struct iovec left = all; is_sound && left.iov_len > 0; count++) {
    struct mmsghdr each;
    bool is_read = count < call->result && rest_read_message(task, call, count, &each);
    ssize_t length = is_read ? rest_copy_message(task, &each.msg_hdr, left, true) : -1;
    is_sound = length >= 0;
    if (!is_sound) break;
    rest_set_length(task, call, count, (unsigned)length);
    left = (struct iovec){(char *)left.iov_base + length, left.iov_len - length};
  }
  free(all.iov_base);
  if (is_sound) call->result = count;
  return is_sound;
}

/* On a stream, the kernel also counts a message that it has moved only in part. Such a message is
 * finished by a call of its own. Returns 0 if all are whole. */
static long rest_of_torn(const struct task *task, struct system_call *call,
                         struct system_call *rest) {
  const uint64_t *a = call->arguments;
  bool sends = call->number == SYS_sendmmsg;
  int type = sends ? SOCK_STREAM : a[3] & MSG_WAITALL ? calls_socket_type(task, a[0]) : SOCK_DGRAM;
  for (long i = 0; i < call->result && (!type || type == SOCK_STREAM); i++) {
    struct mmsghdr each, next;
    uint64_t buffer = 0;
    if (!rest_read_message(task, call, i, &each)) return -1;
    long left = rest_of_vector(task, (uintptr_t)each.msg_hdr.msg_iov, each.msg_hdr.msg_iovlen,
                               each.msg_len, &buffer);
    if (left == 0) continue;
    if (left < 0 || (!sends && (!type || each.msg_hdr.msg_control || a[3] & MSG_PEEK))) return -1;
    if (i + 1 == call->result) {
      *rest = (struct system_call){.number = sends ? SYS_sendto : SYS_recvfrom,
                                   .arguments = {a[0], buffer, 0, a[3]}};
      return left;
    }
    if (!rest_read_message(task, call, i + 1, &next)) return -1;
    if (next.msg_len == 0) return 0; /* the stream has ended */
    if (!rest_close_gaps(task, call, i--)) return -1;
  }
  return 0;
}

/* recvmmsg counts its own timeout down. */
static bool rest_has_time(const struct task *task, const struct system_call *call) {
  struct timespec left = {.tv_sec = 1};
  if (call->number == SYS_recvmmsg && call->arguments[4]) {
    remote_read(task->tid, call->arguments[4], &left, sizeof left);
  }
  return left.tv_sec > 0 || left.tv_nsec > 0;
}

/* Sets `rest` but for its size, and tells which argument that is. */
static long rest_describe(const struct task *task, struct system_call *call,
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
      return rest_of_vector(task, a[1], a[2], moved, &r[1]);
    case SYS_writev:
    case SYS_pwritev:
    case SYS_pwritev2:
      rest->number = SYS_write;
      return rest_of_vector(task, a[1], a[2], moved, &r[1]);
    case SYS_sendmsg:
    case SYS_recvmsg:
      *rest =
          (struct system_call){.number = call->number == SYS_sendmsg ? SYS_sendto : SYS_recvfrom,
                               .arguments = {a[0], 0, 0, a[2]}};
      return rest_of_message(task, call, moved, &r[1]);
    case SYS_sendmmsg:
    case SYS_recvmmsg: {
      long torn = rest_of_torn(task, call, rest);
      if (torn) return torn;
      r[1] = rest_message_at(call, call->result);
      return rest_has_time(task, call) ? rest_left((unsigned)a[2], call->result) : 0;
    }
    case SYS_splice: /* it returns when the pipe is empty, and so must the rest */
      r[5] |= SPLICE_F_NONBLOCK;
      return rest_left(a[*size_at = 4], moved);
    case SYS_copy_file_range: /* these have moved their own positions */
      return rest_left(a[*size_at = 4], moved);
    case SYS_sendfile:
      return rest_left(a[*size_at = 3], moved);
    case SYS_getrandom:
      r[0] += moved;
      return rest_left(a[*size_at = 1], moved);
    default:
      r[1] += moved;
      bool peeks = call->number == SYS_recvfrom && a[3] & MSG_PEEK;
      return peeks && rest_left(a[2], moved) ? -1 : rest_left(a[2], moved);
  }
}

long rest_next(const struct task *task, struct system_call *call, struct system_call *rest) {
  int size_at;
  long moved = call->result;
  long left = moved >= LARGEST_TRANSFER ? 0 : rest_describe(task, call, rest, &size_at);
  if (left <= 0) return left;
  bool receives = call->number == SYS_recvfrom || call->number == SYS_recvmsg;
  if (receives && calls_socket_type(task, call->arguments[0]) != SOCK_STREAM) return -1;
  if (left > LARGEST_TRANSFER - moved) left = LARGEST_TRANSFER - moved;
  rest->arguments[size_at] = left;
  return left;
}

bool rest_was_small(const struct task *task, struct system_call *call) {
  struct system_call rest;
  return call->result > 0 && call->result <= PIPE_BUF && rest_next(task, call, &rest) == 0;
}

void rest_add(const struct task *task, struct system_call *call, const struct system_call *rest) {
  bool counts_messages = call->number == SYS_sendmmsg || call->number == SYS_recvmmsg;
  if (!counts_messages || rest->number == call->number) {
    call->result += rest->result;
    return;
  }
  struct mmsghdr last;
  if (!rest_read_message(task, call, call->result - 1, &last)) return;
  rest_set_length(task, call, call->result - 1, last.msg_len + (unsigned)rest->result);
}
