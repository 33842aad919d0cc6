#include "interrupt.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "clock.h"

#define THREAD_SIGNAL SIGRTMIN

/* timeout(1) and a closing terminal each send one request twice. */
#define ECHO_WINDOW (20 * MILLISECOND)

/* So many signals end even a script that is stuck where no interrupt reaches it. */
enum { SIGNALS_TO_QUIT_AT_ONCE = 5 };

static pthread_t main_thread;

static _Thread_local struct {
  volatile sig_atomic_t count, first_signal;
  void (*volatile notify)(void);
  int wake_fd;
  int64_t last;
} own;

static void interrupt_deliver(int number) {
  if (!own.notify) return;
  int saved = errno;
  if (own.count++ == 0) own.first_signal = number;
  eventfd_write(own.wake_fd, 1);
  own.notify();
  errno = saved;
}

static void interrupt_from_outside(int number) {
  if (!pthread_equal(pthread_self(), main_thread)) {
    pthread_kill(main_thread, number);
    return;
  }
  int64_t now = clock_now();
  if (own.count > 0 && (number == SIGHUP || now - own.last < ECHO_WINDOW)) return;
  own.last = now;
  if (own.count + 1 >= SIGNALS_TO_QUIT_AT_ONCE) _exit(128 + own.first_signal);
  interrupt_deliver(number);
}

/* Unlike SIG_IGN, this is not inherited by the children of io.popen. */
static void interrupt_ignore(int number) { (void)number; }

/* SA_RESTART is left out, so that a script or collector that is blocked in a read wakes up. */
static void interrupt_install(int number, void (*handler)(int)) {
  struct sigaction action = {.sa_handler = handler};
  sigfillset(&action.sa_mask);
  sigaction(number, &action, NULL);
}

/* A blocked SIGCONT still continues us. It then stays pending, and breaks off no system call. */
static sigset_t interrupt_only_continue(void) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, SIGCONT);
  return only;
}

void interrupt_catch_signals(void) {
  main_thread = pthread_self();
  struct sigaction hangup;
  sigaction(SIGHUP, NULL, &hangup);
  if (hangup.sa_handler != SIG_IGN) interrupt_install(SIGHUP, interrupt_from_outside); /* nohup */
  interrupt_install(SIGINT, interrupt_from_outside);
  interrupt_install(SIGTERM, interrupt_from_outside);
  interrupt_install(THREAD_SIGNAL, interrupt_deliver);
  interrupt_install(SIGPIPE, interrupt_ignore);
  interrupt_install(SIGXFSZ, interrupt_ignore);
  interrupt_install(SIGCHLD, SIG_DFL);
  sigset_t only = interrupt_only_continue();
  pthread_sigmask(SIG_SETMASK, &only, NULL);
}

int interrupt_stops(void) {
  static int stops;
  sigset_t only = interrupt_only_continue();
  if (sigtimedwait(&only, NULL, &(struct timespec){0}) == SIGCONT) stops++;
  return stops;
}

int interrupt_attach(void (*notify)(void)) {
  own.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (own.wake_fd < 0) return errno;
  own.notify = notify;
  return 0;
}

void interrupt_detach(void) {
  if (!own.notify) return;
  own.notify = NULL;
  close(own.wake_fd);
}

void interrupt_send(pthread_t thread) { pthread_kill(thread, THREAD_SIGNAL); }

int interrupt_count(void) { return own.count; }

int interrupt_first_signal(void) { return own.first_signal; }

enum wake interrupt_wait(int fd, int64_t deadline) {
  /* The eventfd catches a signal that arrives just before ppoll. */
  struct pollfd events[] = {{.fd = fd, .events = POLLIN},
                            {.fd = own.notify ? own.wake_fd : -1, .events = POLLIN}};
  struct timespec timeout = clock_until(deadline);
  int ready = ppoll(events, 2, deadline == NEVER ? NULL : &timeout, NULL);
  if (ready == 0) return WAKE_DEADLINE;
  if (ready > 0 && events[0].revents) return WAKE_READABLE;
  eventfd_t drained;
  if (own.notify) eventfd_read(own.wake_fd, &drained);
  return WAKE_INTERRUPT;
}
