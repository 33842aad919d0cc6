#include "source.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void source_look(struct snapshot *first, bool with_stacks) {
  for (struct snapshot *each = first; each; each = each->next) {
    snapshot_look(each, with_stacks);
    each->done = true;
  }
}

static void source_take_blocked(struct capture *capture, struct snapshot *first) {
  (void)capture;
  source_look(first, true);
}

static void source_take_states(struct capture *capture, struct snapshot *first) {
  (void)capture;
  source_look(first, false);
}

static int source_attempt_reading(void) {
  char byte = 0, copy;
  return remote_read_all(getpid(), (uintptr_t)&byte, &copy, 1) ? 0 : errno;
}

const struct source_kind SOURCE_BLOCKED = {
    .name = "blocked", .attempt = source_attempt_reading, .take = source_take_blocked};
const struct source_kind SOURCE_STATES = {.name = "states", .take = source_take_states};

/* A seccomp filter may kill for a call, so under one a child makes the attempt. */
int source_obstacle(const struct source_kind *kind) {
  if (!kind->attempt) return 0;
  if (!ARCH_SUPPORTED) return ENOEXEC;
  if (prctl(PR_GET_SECCOMP) <= 0) return kind->attempt();
  pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    _exit(kind->attempt());
  }
  int status = 0;
  if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) return errno;
  return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

bool source_reads_memory(void) { return source_obstacle(&SOURCE_BLOCKED) == 0; }

struct source *source_open(const struct source_kind *kind) {
  struct source *source = calloc(1, sizeof *source);
  if (!source) return NULL;
  source->kind = kind;
  source->owners = 1;
  int error = kind->open ? kind->open(source) : 0;
  if (!error) return source;
  free(source);
  errno = error;
  return NULL;
}

void source_release(struct source *source) {
  if (!source || atomic_fetch_sub(&source->owners, 1) > 1) return;
  if (source->kind->close) source->kind->close(source);
  free(source);
}
