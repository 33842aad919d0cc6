#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

int process_null_device = -1;

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static struct process *registry;

static int process_spawn_supervisor(int socket, pid_t *child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, SUPERVISOR_SOCKET);
  for (int fd = 0; fd < STANDARD_STREAMS; fd++) {
    posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP); /* out of Ctrl-C's reach */
  char *arguments[] = {SUPERVISOR_NAME, NULL};
  int error = posix_spawn(child, "/proc/self/exe", &actions, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

int process_open(struct process *process) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return errno;
  int error = process_spawn_supervisor(ends[1], &process->child);
  close(ends[1]);
  if (error) {
    close(ends[0]);
    return error;
  }
  process->socket = ends[0];
  pthread_mutex_lock(&registry_lock);
  process->next = registry;
  registry = process;
  pthread_mutex_unlock(&registry_lock);
  return process_receive(process) ? 0 : ECHILD;
}

int process_start(struct process *process, const struct order *order, const char *body,
                  const int *streams) {
  union stream_rights control = {0};
  control.header.cmsg_level = SOL_SOCKET;
  control.header.cmsg_type = SCM_RIGHTS;
  control.header.cmsg_len = CMSG_LEN(STANDARD_STREAMS * sizeof(int));
  memcpy(CMSG_DATA(&control.header), streams, STANDARD_STREAMS * sizeof(int));
  struct iovec data[] = {{(void *)order, sizeof *order}, {(void *)body, order->body_size}};
  struct msghdr message = {.msg_iov = data, .msg_iovlen = 2};
  message.msg_control = &control;
  message.msg_controllen = sizeof control;
  process->report = (struct report){.root = process->report.root};

  ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(process->socket, &message, MSG_NOSIGNAL));
  if (sent < 0) return errno;
  return (size_t)sent < sizeof *order + order->body_size ? EINTR : 0;
}

void process_signal(struct process *process, enum order_kind kind) {
  struct order order = {.kind = kind};
  send(process->socket, &order, sizeof order, MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool process_receive(struct process *process) {
  struct report report;
  ssize_t size = TEMP_FAILURE_RETRY(recv(process->socket, &report, sizeof report, MSG_WAITALL));
  if (size == sizeof report) process->report = report;
  return size == sizeof report;
}

void process_close(struct process *process) {
  if (process->socket < 0) return;
  shutdown(process->socket, SHUT_WR);
  TEMP_FAILURE_RETRY(waitpid(process->child, NULL, 0));
  pthread_mutex_lock(&registry_lock);
  struct process **link = &registry;
  while (*link != process) link = &(*link)->next;
  *link = process->next;
  pthread_mutex_unlock(&registry_lock);
  close(process->socket);
  process->socket = -1;
}

void process_finish_all(void) {
  pthread_mutex_lock(&registry_lock);
  for (struct process *each = registry; each; each = each->next) shutdown(each->socket, SHUT_WR);
  for (struct process *each = registry; each; each = each->next) {
    TEMP_FAILURE_RETRY(waitpid(each->child, NULL, 0));
  }
  pthread_mutex_unlock(&registry_lock);
}
