#include "launch.h"

#include <errno.h>
#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"

static char *launch_split(char *text, char **list, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    list[i] = text;
    text += strlen(text) + 1;
  }
  list[count] = NULL;
  return text;
}

/* Runs in the child, on the supervisor's memory. It returns only on failure, with the step that
 * failed. */
static enum step launch_become(const struct order *order, const gid_t *groups, const char *folder,
                               char **arguments, const int *streams,
                               volatile struct report *report) {
  setpgid(0, 0);
  for (int fd = 0; fd < STANDARD_STREAMS; fd++) {
    if (dup2(streams[fd], fd) < 0) return STEP_STREAMS;
  }
  if (order->pin && sched_setaffinity(0, sizeof order->cpus, order->cpus.bits)) return STEP_CPUS;
  if (order->switch_user &&
      (setgroups(order->group_count, groups) || setgid(order->gid) || setuid(order->uid))) {
    return STEP_USER;
  }
  if (chdir(folder)) return STEP_FOLDER;
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  report->started = clock_now(); /* last, so that none of the above counts as the command's */
  execvp(arguments[0], arguments);
  return STEP_EXEC;
}

/* It uses vfork, because a forked child would spend timed microseconds tearing down its copy of
 * us. */
/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
static __attribute__((noinline)) void launch_fork(const struct order *order, const gid_t *groups,
                                                  const char *folder, char **arguments,
                                                  const int *streams,
                                                  volatile struct report *report) {
  pid_t pid = vfork();
  if (pid == 0) {
    report->failed_step = launch_become(order, groups, folder, arguments, streams, report);
    report->error = errno;
    _exit(127);
  }
  if (pid < 0) report->error = errno;
  report->pid = pid;
}
/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */

void launch(const struct order *order, char *body, const int *streams, struct report *report) {
  char **arguments = calloc(order->argument_count + order->variable_count + 2, sizeof(char *));
  if (!arguments) {
    report->error = ENOMEM;
    return;
  }
  char **variables = arguments + order->argument_count + 1;
  char *folder = body + order->group_count * sizeof(gid_t);
  char *rest = launch_split(folder + strlen(folder) + 1, arguments, order->argument_count);
  launch_split(rest, variables, order->variable_count);

  char **own = environ;
  environ = variables; /* execvp then searches the command's PATH, not ours */
  launch_fork(order, (const gid_t *)(void *)body, folder, arguments, streams, report);
  environ = own;
  free(arguments);
}
