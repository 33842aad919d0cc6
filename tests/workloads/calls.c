/* Makes one kind of system call again and again, and checks that each returns what it does alone.
 * Usage: calls CALL TIMEOUT SIGNALS SECONDS, or no arguments for a list of the calls.
 *   TIMEOUT  "none"; "long", which a transfer never reaches; or "short", which always expires
 *   SIGNALS  "none"; "own": ignored signals rain on the only thread; or "sibling": they rain on a
 *            busy main thread, which also has children, while another thread makes the calls
 * It prints "ok CALLS LATE", with the most milliseconds by which a timeout was late. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BLOCK = 4 << 20, PARTS = 4, PIPE_SIZE = 1 << 20, SHORT_MS = 40, LONG_MS = 60000 };
enum { DATAGRAMS_AT_ONCE = 1000 };

#define EXPECT(condition) expect(condition, #condition)

static char pattern[BLOCK], buffer[BLOCK];
static int fd, file, other, semaphore = -1;
static const char *timeout;
static double seconds, latest;

static void leave(int status) {
  if (semaphore >= 0) semctl(semaphore, 0, IPC_RMID);
  fflush(stdout);
  _exit(status);
}

static void expect(bool holds, const char *condition) {
  if (holds) return;
  printf("not true: %s (errno %d)\n", condition, errno);
  leave(1);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void spin(double duration) {
  for (double end = now() + duration; now() < end;) continue;
}

static bool expires(void) { return strcmp(timeout, "short") == 0; }

static bool start_peer(void) {
  if (fork() > 0) return false;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  return true;
}

/* Uneven, and one is empty. */
static struct iovec *parts_of(char *data) {
  static const size_t ends[PARTS] = {8, 8, BLOCK / 3, BLOCK};
  static struct iovec parts[PARTS];
  for (size_t i = 0, start = 0; i < PARTS; start = ends[i++]) {
    parts[i] = (struct iovec){data + start, ends[i] - start};
  }
  return parts;
}

static struct msghdr message_of(char *data) {
  return (struct msghdr){.msg_iov = parts_of(data), .msg_iovlen = PARTS};
}

static long many(bool sends) {
  struct mmsghdr messages[PARTS];
  struct iovec parts[PARTS];
  for (int i = 0; i < PARTS; i++) {
    parts[i] = (struct iovec){(sends ? pattern : buffer) + i * (BLOCK / PARTS), BLOCK / PARTS};
    messages[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &parts[i], .msg_iovlen = 1}};
  }
  int count =
      sends ? sendmmsg(fd, messages, PARTS, 0) : recvmmsg(fd, messages, PARTS, MSG_WAITALL, NULL);
  long moved = 0;
  for (int i = 0; i < count; i++) moved += messages[i].msg_len;
  return count < 0 ? -1 : moved;
}

/* Far more than a socket holds. Each carries its number. */
static long datagrams(bool sends) {
  static struct mmsghdr messages[DATAGRAMS_AT_ONCE];
  static struct iovec parts[DATAGRAMS_AT_ONCE];
  static int numbers[DATAGRAMS_AT_ONCE];
  for (int i = 0; i < DATAGRAMS_AT_ONCE; i++) {
    numbers[i] = sends ? i : -1;
    parts[i] = (struct iovec){&numbers[i], sizeof *numbers};
    messages[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &parts[i], .msg_iovlen = 1}};
  }
  int count = sends ? sendmmsg(fd, messages, DATAGRAMS_AT_ONCE, 0)
                    : recvmmsg(fd, messages, DATAGRAMS_AT_ONCE, 0, NULL);
  for (int i = 0; i < count; i++) EXPECT(numbers[i] == i);
  return count == DATAGRAMS_AT_ONCE ? BLOCK : count;
}

/* Each is whole, though it is shorter than was asked for. */
static long call_recv_datagram(void) {
  for (int i = 0; i < DATAGRAMS_AT_ONCE; i++) {
    int numbers[2];
    EXPECT(recv(fd, numbers, sizeof numbers, MSG_WAITALL) == sizeof i && numbers[0] == i);
  }
  return BLOCK;
}

static long call_send_datagrams(void) { return datagrams(true); }
static long call_receive_datagrams(void) { return datagrams(false); }
static long call_write(void) { return write(fd, pattern, BLOCK); }
static long call_writev(void) { return writev(fd, parts_of(pattern), PARTS); }
static long call_pwritev2(void) { return pwritev2(fd, parts_of(pattern), PARTS, -1, 0); }
static long call_pwrite(void) { return pwrite(other, pattern, BLOCK, 0); }
static long call_send(void) { return send(fd, pattern, BLOCK, 0); }
static long call_sendmmsg(void) { return many(true); }
static long call_read(void) { return read(fd, buffer, BLOCK); }
static long call_pread(void) { return pread(fd, buffer, BLOCK, 0); }
static long call_readv(void) { return readv(fd, parts_of(buffer), PARTS); }
static long call_preadv(void) { return preadv(fd, parts_of(buffer), PARTS, 0); }
static long call_getrandom(void) { return getrandom(buffer, BLOCK, 0); }
static long call_recv(void) { return recv(fd, buffer, BLOCK, MSG_WAITALL); }
static long call_recvmmsg(void) { return many(false); }
static long call_sendfile(void) { return sendfile(fd, file, &(off_t){0}, BLOCK); }
static long call_copy(void) {
  return copy_file_range(file, &(off_t){0}, other, &(off_t){0}, BLOCK, 0);
}

static long call_sendmsg(void) {
  struct msghdr message = message_of(pattern);
  return sendmsg(fd, &message, 0);
}

static long call_recvmsg(void) {
  struct msghdr message = message_of(buffer);
  return recvmsg(fd, &message, MSG_WAITALL);
}

/* Each call asks for more than the pipe holds, and must move just that. */
static long call_splice(void) {
  static int ends[2];
  if (!ends[0]) EXPECT(pipe(ends) == 0 && fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE) >= PIPE_SIZE);
  for (int at = 0; at < BLOCK; at += PIPE_SIZE) {
    EXPECT(write(ends[1], pattern + at, PIPE_SIZE) == PIPE_SIZE);
    EXPECT(splice(ends[0], NULL, fd, NULL, BLOCK, 0) == PIPE_SIZE);
  }
  return BLOCK;
}

static long call_fallocate(void) {
  EXPECT(ftruncate(other, 0) == 0);
  return fallocate(other, 0, 0, 64 * BLOCK) == 0 ? BLOCK : -1;
}

/* A wait returns 0 if it has ended in the usual way: by its timeout, or else by the peer. */
static const struct timespec *limit(void) {
  static const struct timespec brief = {0, SHORT_MS * 1000000L};
  return expires() ? &brief : NULL;
}

static long took_byte(long ready) {
  return expires() ? ready : ready == 1 ? read(fd, buffer, 1) - 1 : -1;
}
static long ended(long result) { return expires() ? result >= 0 || errno != EAGAIN : result < 0; }

static long call_epoll_wait(void) {
  return took_byte(epoll_wait(other, &(struct epoll_event){0}, 1, expires() ? SHORT_MS : -1));
}

static long call_poll(void) {
  return took_byte(ppoll(&(struct pollfd){fd, POLLIN, 0}, 1, limit(), NULL));
}
static long call_read_byte(void) { return ended(read(fd, buffer, 1)); }
static long call_semtimedop(void) {
  return ended(semtimedop(semaphore, &(struct sembuf){0, -1, 0}, 1, limit()));
}
static long call_nanosleep(void) { return nanosleep(limit(), NULL); }
static long call_select(void) { return pselect(0, NULL, NULL, NULL, limit(), NULL); }

static sigset_t awaited(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR2);
  return set;
}

static long call_sigtimedwait(void) {
  sigset_t set = awaited();
  return ended(sigtimedwait(&set, NULL, limit()));
}

enum medium { TO_PIPE, TO_SOCKET, FROM_SOCKET, DATAGRAMS, FROM_ZERO, FILES, WAIT };

static const struct call {
  const char *name;
  long (*make)(void);
  enum medium medium;
  const char *timeouts;
} CALLS[] = {
    {"write", call_write, TO_PIPE, "none"},
    {"write-socket", call_write, TO_SOCKET, "none long short"},
    {"writev", call_writev, TO_PIPE, "none"},
    {"writev-socket", call_writev, TO_SOCKET, "none long short"},
    {"pwritev2", call_pwritev2, TO_PIPE, "none"},
    {"pwrite", call_pwrite, FILES, "none"},
    {"send", call_send, TO_SOCKET, "none long short"},
    {"sendmsg", call_sendmsg, TO_SOCKET, "none long short"},
    {"sendmmsg", call_sendmmsg, TO_SOCKET, "none long"},
    {"read", call_read, FROM_ZERO, "none"},
    {"read-socket", call_read_byte, WAIT, "none short"},
    {"pread", call_pread, FROM_ZERO, "none"},
    {"readv", call_readv, FROM_ZERO, "none"},
    {"preadv", call_preadv, FROM_ZERO, "none"},
    {"getrandom", call_getrandom, FILES, "none"},
    {"recv", call_recv, FROM_SOCKET, "none long short"},
    {"recvmsg", call_recvmsg, FROM_SOCKET, "none long short"},
    {"recvmmsg", call_recvmmsg, FROM_SOCKET, "none long"},
    {"recv-datagram", call_recv_datagram, DATAGRAMS, "none long"},
    {"sendmmsg-datagrams", call_send_datagrams, DATAGRAMS, "none long"},
    {"recvmmsg-datagrams", call_receive_datagrams, DATAGRAMS, "none long"},
    {"sendfile", call_sendfile, TO_SOCKET, "none long"},
    {"splice", call_splice, TO_SOCKET, "none long"},
    {"copy_file_range", call_copy, FILES, "none"},
    {"fallocate", call_fallocate, FILES, "none"},
    {"epoll_wait", call_epoll_wait, WAIT, "none short"},
    {"poll", call_poll, WAIT, "none short"},
    {"sigtimedwait", call_sigtimedwait, WAIT, "none short"},
    {"semtimedop", call_semtimedop, WAIT, "none short"},
    {"nanosleep", call_nanosleep, WAIT, "short"},
    {"select", call_select, WAIT, "short"},
};

/* Where the timeout is to expire, a reader takes nothing, and a writer only trickles. */
static void serve(const struct call *call, int end) {
  for (long at = 0;;) {
    if (expires() && call->medium != FROM_SOCKET) {
      pause();
    } else if (call->medium == WAIT) {
      usleep(2000);
      send(end, "x", 1, MSG_DONTWAIT);
      kill(getppid(), SIGUSR2);
      if (semaphore >= 0) semctl(semaphore, 0, SETVAL, 1);
    } else if (call->medium == DATAGRAMS) {
      fd = end;
      datagrams(call->make != call_send_datagrams);
    } else if (call->medium == FROM_SOCKET) {
      if (write(end, pattern, expires() ? 1 : BLOCK) < 0) _exit(0);
      spin(20e-6);
    } else {
      long size = read(end, buffer, BLOCK - at);
      if (size <= 0) _exit(0);
      EXPECT(memcmp(buffer, pattern + at, size) == 0);
      at = (at + size) % BLOCK;
    }
  }
}

static void set_up(const struct call *call) {
  for (int i = 0; i < BLOCK; i++) pattern[i] = (char)(i % 251);
  file = memfd_create("from", 0);
  other = call->medium == WAIT ? epoll_create1(0) : memfd_create("to", 0);
  EXPECT(write(file, pattern, BLOCK) == BLOCK);
  if (call->medium == FROM_ZERO) fd = open("/dev/zero", O_RDONLY);
  if (call->medium == FROM_ZERO || call->medium == FILES) return;
  int ends[2], type = call->medium == DATAGRAMS ? SOCK_SEQPACKET : SOCK_STREAM;
  EXPECT((call->medium == TO_PIPE ? pipe(ends) : socketpair(AF_UNIX, type, 0, ends)) == 0);
  if (call->make == call_semtimedop) semaphore = semget(IPC_PRIVATE, 1, 0600);
  sigset_t set = awaited();
  sigprocmask(SIG_BLOCK, &set, NULL);
  if (start_peer()) serve(call, ends[0]);
  close(ends[0]);
  fd = ends[1];
  epoll_ctl(other, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN});
  long wait = expires() ? SHORT_MS : strcmp(timeout, "long") == 0 ? LONG_MS : 0;
  struct timeval time = {wait / 1000, wait % 1000 * 1000};
  setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &time, sizeof time);
  setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &time, sizeof time);
}

static void check(const struct call *call) {
  bool reads = call->medium == FROM_SOCKET || call->medium == FROM_ZERO;
  if (reads && !expires()) memset(buffer, 1, BLOCK);
  double began = now();
  long result = call->make();
  double late = 1000 * (now() - began) - SHORT_MS;
  if (expires() && late > latest) latest = late;
  if (call->medium == WAIT) {
    EXPECT(result == 0);
  } else if (expires()) {
    EXPECT(result > 0 ? result < BLOCK : errno == EAGAIN);
  } else {
    EXPECT(result == BLOCK);
    EXPECT(call->medium != FROM_SOCKET || memcmp(buffer, pattern, BLOCK) == 0);
    EXPECT(call->medium != FROM_ZERO || !memchr(buffer, 1, BLOCK));
  }
  EXPECT(!expires() || late > -SHORT_MS / 4.0); /* sockets count in ticks of up to 10 ms */
}

/* Between the calls it computes, so that a sampler has reason to stop it. */
static void *repeat(void *call) {
  long calls = 0;
  for (double end = now() + seconds; now() < end; calls++) {
    check(call);
    spin(calls % 16 == 15 ? 0.07 : 1e-3 * (double)(calls % 3));
  }
  printf("ok %ld %.1f\n", calls, latest);
  leave(0);
  return NULL;
}

static void rain(void) {
  signal(SIGUSR1, SIG_IGN);
  if (!start_peer()) return;
  for (int turn = 0;; turn++) {
    kill(getppid(), turn % 2 ? SIGWINCH : SIGUSR1);
    usleep(300);
  }
}

static void have_children(void) {
  for (;;) {
    pid_t child = fork();
    if (child == 0) _exit(0);
    spin(3e-3);
    waitpid(child, NULL, 0);
  }
}

int main(int argc, char **argv) {
  for (const struct call *call = CALLS; call < CALLS + sizeof CALLS / sizeof *CALLS; call++) {
    if (argc == 1) printf("%s %s\n", call->name, call->timeouts);
    if (argc != 5 || strcmp(argv[1], call->name) != 0) continue;
    timeout = argv[2];
    seconds = strtod(argv[4], NULL);
    set_up(call);
    pthread_t thread;
    bool has_sibling = strcmp(argv[3], "sibling") == 0;
    /* First, as it blocks signals for a moment, and blocked ones are never ignored. */
    if (has_sibling) pthread_create(&thread, NULL, repeat, (void *)call);
    if (strcmp(argv[3], "none") != 0) rain();
    if (!has_sibling) repeat((void *)call);
    have_children();
  }
  return argc == 1 ? 0 : 2;
}
