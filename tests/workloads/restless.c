/* Does, again and again, what a tracer could disturb, and checks that nothing was disturbed.
 * Usage: restless MODE SECONDS. It prints "MODE ok" and exits with 7, or says what went wrong. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { USUAL_STATUS = 7, BLOCK = 1 << 20 };

#define EXPECT(condition) expect(condition, #condition)

static void expect(bool holds, const char *condition) {
  if (holds) return;
  printf("not true: %s (errno %d)\n", condition, errno);
  fflush(stdout);
  _exit(1);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void spin(double seconds) {
  for (double end = now() + seconds; now() < end;) continue;
}

static int status_of(pid_t child, int options) {
  int status = -1;
  EXPECT(waitpid(child, &status, options) == child);
  return status;
}

static void *spin_for_ever(void *unused) {
  spin(1000);
  return unused;
}

static void *spin_briefly(void *result) {
  spin(100e-6);
  return result;
}

/* A thread that sleeps is not held, so it can begin its exec while the others are. */
static void *exec_self(void *sleeps) {
  if (sleeps) {
    usleep(4000);
  } else {
    spin(300e-6);
  }
  execl("/proc/self/exe", "restless", "exit", NULL);
  _exit(1);
  return NULL;
}

static void forks(void) {
  pid_t exits = fork();
  if (exits == 0) spin(500e-6), _exit(3);
  pid_t dies = fork();
  if (dies == 0) spin(1000);
  EXPECT(status_of(exits, 0) == 3 << 8);
  kill(dies, SIGKILL);
  EXPECT(status_of(dies, 0) == SIGKILL);
}

/* From a thread that is not the leader, while others run. */
static void execs(void) {
  static int round;
  round++;
  pid_t child = fork();
  if (child == 0) {
    pthread_t thread;
    for (int i = 0; i < 3; i++) pthread_create(&thread, NULL, spin_for_ever, NULL);
    spin(1e-3);
    pthread_create(&thread, NULL, exec_self, round % 4 ? &round : NULL);
    spin(1000);
  }
  EXPECT(status_of(child, 0) == 5 << 8);
}

static void threads(void) {
  pthread_t ids[4];
  char results[4];
  for (int i = 0; i < 4; i++) EXPECT(pthread_create(&ids[i], NULL, spin_briefly, &results[i]) == 0);
  for (int i = 0; i < 4; i++) {
    void *result = NULL;
    pthread_join(ids[i], &result);
    EXPECT(result == &results[i]);
  }
}

static atomic_int received;

static void count_signal(int number, siginfo_t *info, void *context) {
  (void)number, (void)context;
  received += info->si_value.sival_int;
}

/* Real-time signals queue, so each must arrive once, and with its value. */
static void signals(void) {
  struct sigaction action = {.sa_sigaction = count_signal, .sa_flags = SA_SIGINFO};
  sigaction(SIGRTMIN, &action, NULL);
  received = 0;
  for (int i = 1; i <= 100; i++) sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = i});
  EXPECT(received == 5050);
}

static void stops(void) {
  pid_t child = fork();
  if (child == 0) spin(1000);
  for (int i = 0; i < 5; i++) {
    usleep(300);
    kill(child, SIGSTOP);
    EXPECT(WIFSTOPPED(status_of(child, WUNTRACED)));
    usleep(1000);
    siginfo_t change = {0};
    waitid(P_PID, child, &change, WCONTINUED | WEXITED | WNOHANG);
    EXPECT(change.si_pid == 0);
    char path[64], text[256] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", child);
    for (double end = now() + 5; !strstr(text, ") T ") && now() < end;) {
      int fd = open(path, O_RDONLY);
      EXPECT(read(fd, text, sizeof text - 1) > 0);
      close(fd);
    }
    EXPECT(strstr(text, ") T ") != NULL);
    kill(child, SIGCONT);
  }
  kill(child, SIGTERM);
  EXPECT(status_of(child, 0) == SIGTERM);
}

/* These fail with EINTR after any stop, and do not start again by themselves. */
static void calls(void) {
  int poller = epoll_create1(0), ends[2];
  struct epoll_event event;
  struct timeval brief = {0, 1};
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &brief, sizeof brief);
  for (int i = 0; i < 100; i++) {
    spin(10e-6);
    EXPECT(sigtimedwait(&set, NULL, &(struct timespec){0, 1000}) < 0 && errno == EAGAIN);
  }
  EXPECT(epoll_wait(poller, &event, 1, 1) == 0);
  EXPECT(recv(ends[0], &event, 1, 0) < 0 && errno == EAGAIN);
  close(poller), close(ends[0]), close(ends[1]);
}

/* These come back short after any stop. */
static void transfers(void) {
  static char sent[BLOCK], got[BLOCK];
  int zero = open("/dev/zero", O_RDONLY), ends[2];
  memset(got, 1, BLOCK);
  EXPECT(read(zero, got, BLOCK) == BLOCK && !memchr(got, 1, BLOCK));
  EXPECT(getrandom(sent, BLOCK, 0) == BLOCK);
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  pid_t child = fork();
  for (int i = 0; i < 8 && child == 0; i++) {
    EXPECT(recv(ends[0], got, BLOCK, MSG_WAITALL) == BLOCK && memcmp(sent, got, BLOCK) == 0);
  }
  if (child == 0) _exit(0);
  close(ends[0]);
  for (int i = 0; i < 8; i++) EXPECT(write(ends[1], sent, BLOCK) == BLOCK);
  EXPECT(status_of(child, 0) == 0);
  close(zero), close(ends[1]);
}

static const struct {
  const char *name;
  void (*round)(void);
} MODES[] = {{"forks", forks}, {"execs", execs}, {"threads", threads},    {"signals", signals},
             {"stops", stops}, {"calls", calls}, {"transfers", transfers}};

int main(int argc, char **argv) {
  if (argc == 2) return 5;
  for (size_t i = 0; argc == 3 && i < sizeof MODES / sizeof *MODES; i++) {
    if (strcmp(argv[1], MODES[i].name) != 0) continue;
    for (double end = now() + strtod(argv[2], NULL); now() < end;) MODES[i].round();
    printf("%s ok\n", argv[1]);
    return USUAL_STATUS;
  }
  return 2;
}
