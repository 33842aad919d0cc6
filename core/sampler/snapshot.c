#include "snapshot.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_COPY = 64 << 10, LARGEST_COPY = 1 << 20, ANOTHER_STACK = 8 << 20 };

/* After so many snapshots in one wait, only the cheapest file is read. That one does not show a
 * thread that has been woken and still queues. */
enum { DORMANT = 4 };

enum { LOOKS = 3 };

/* A thread that is ending is refused too, which is nobody's fault. */
void snapshot_refuse(struct snapshot *snapshot, int error) {
  struct task_stat stat;
  if (error == ESRCH || error == ENOENT || error == EFAULT) return;
  if (task_stat(snapshot->task, &stat) && stat.program) snapshot->error = error;
}

/* The copy begins below the stack pointer, as an epilogue's unwinding rules still point there. */
void snapshot_copy_stack(struct snapshot *snapshot) {
  uint64_t pointer = snapshot->registers.values[REGISTER_STACK];
  uint64_t start = pointer - RED_ZONE, size = snapshot->history.stack_top - start;
  if (snapshot->history.stack_top <= pointer || size > ANOTHER_STACK) size = FIRST_COPY;
  if (size > LARGEST_COPY) size = LARGEST_COPY;
  free(snapshot->stack);
  snapshot->stack = malloc(size);
  if (!snapshot->stack) return;
  ssize_t copied = remote_read(snapshot->task->tid, start, snapshot->stack, size);
  if (copied < 0 && errno == EFAULT) {
    start = pointer;
    copied = remote_read(snapshot->task->tid, start, snapshot->stack, size - RED_ZONE);
  }
  if (copied < 0) snapshot_refuse(snapshot, errno);
  snapshot->stack_start = start;
  snapshot->stack_size = copied > 0 ? copied : 0;
}

void snapshot_copy_chain(struct snapshot *snapshot) {
  if (!snapshot->chain.root) return;
  uint8_t copy[CHAIN_LARGEST];
  size_t size = chain_copy(snapshot->task->tid, &snapshot->chain, copy);
  free(snapshot->links);
  snapshot->links = size ? malloc(size) : NULL;
  snapshot->links_size = snapshot->links ? size : 0;
  if (snapshot->links) memcpy(snapshot->links, copy, size);
}

/* Adds the thread's CPU time to its count of turns. Neither ever falls, so the sum changes whenever
 * it runs. */
static uint64_t snapshot_run_count(const struct task *task) {
  char text[96];
  if (!task_read(task, TASK_SCHEDSTAT, text, sizeof text)) return 0;
  const char *last = strrchr(text, ' ');
  return last ? strtoull(text, NULL, 10) + strtoull(last, NULL, 10) : 0;
}

/* The text is "NUMBER ARGUMENTS... SP PC", with -1 and no arguments in a page fault. */
static void snapshot_parse_syscall(struct snapshot *snapshot) {
  const char *text = snapshot->syscall, *pc = strrchr(text, ' ');
  const char *sp = pc ? memrchr(text, ' ', pc - text) : NULL;
  if (!sp) return;
  char *at;
  snapshot->call.number = strtol(text, &at, 10);
  for (int i = 0; i < 6 && at < sp; i++) snapshot->call.arguments[i] = strtoull(at, &at, 16);
  registers_set(&snapshot->registers, REGISTER_STACK, strtoull(sp, NULL, 16));
  registers_set(&snapshot->registers, REGISTER_PC, strtoull(pc, NULL, 16));
}

/* A wait has no name until its thread has left the run queue, which may take milliseconds. */
static bool snapshot_name_wait(struct snapshot *snapshot) {
  task_read(snapshot->task, TASK_WCHAN, snapshot->wchan, sizeof snapshot->wchan);
  snapshot->history.is_wait_unnamed = strlen(snapshot->wchan) <= 1;
  return !snapshot->history.is_wait_unnamed;
}

/* Returns false if the thread ran meanwhile, and may have changed its stack under the copy. */
static bool snapshot_copy_blocked(struct snapshot *snapshot, uint64_t ran, bool with_stack) {
  const struct task *task = snapshot->task;
  char *text = snapshot->syscall, again[sizeof snapshot->syscall];
  /* This read waits until the thread has left the run queue, so it comes before the name. */
  bool has_call = task_read(task, TASK_SYSCALL, text, sizeof again);
  if (!has_call) snapshot_refuse(snapshot, errno);
  snapshot_name_wait(snapshot);
  if (!has_call) return snapshot->error != 0;
  if (text[0] == 'r') return false; /* "running" */
  if (!with_stack || !snapshot->stat.program) return true;
  snapshot_parse_syscall(snapshot);
  if (snapshot->registers.known) snapshot_copy_stack(snapshot);
  snapshot_copy_chain(snapshot);
  if (ran) return snapshot_run_count(task) == ran;
  return task_read(task, TASK_SYSCALL, again, sizeof again) && strcmp(text, again) == 0;
}

bool snapshot_is_dormant(struct snapshot *snapshot) {
  struct task_history *history = &snapshot->history;
  if (history->looks_in_wait < DORMANT || !history->ran ||
      snapshot_run_count(snapshot->task) != history->ran) {
    return false;
  }
  history->looks_in_wait++;
  snapshot->seen = SEEN_SAME;
  return true;
}

void snapshot_look(struct snapshot *snapshot, bool with_stack) {
  if (snapshot_is_dormant(snapshot)) return;
  const struct task *task = snapshot->task;
  if (with_stack) goroutines_copy(snapshot->goroutines, task->tid);
  struct task_history *history = &snapshot->history;
  int blocked = history->ran ? history->looks_in_wait : 0;
  snapshot->seen = SEEN_SAME;
  history->looks_in_wait++;
  for (int look = 0; look < LOOKS; look++) {
    bool lives = task_stat(task, &snapshot->stat);
    if (lives) history->cpu = snapshot->stat.cpu;
    if (!lives || snapshot->stat.state == 'R') {
      snapshot->seen = lives ? SEEN_RUNNING : SEEN_GONE;
      history->looks_in_wait = 0;
      return;
    }
    uint64_t ran = snapshot_run_count(task);
    bool same_wait = blocked && ran == history->ran;
    if (same_wait && !(history->is_wait_unnamed && snapshot_name_wait(snapshot))) return;
    blocked = 0;
    snapshot->seen = SEEN_BLOCKED;
    history->ran = ran;
    history->looks_in_wait = snapshot_copy_blocked(snapshot, ran, with_stack);
    history->has_waited |= history->looks_in_wait && snapshot->stack_size > 0;
    if (history->looks_in_wait) return;
    snapshot->registers.known = 0;
    snapshot->call.number = NO_CALL;
  }
}
