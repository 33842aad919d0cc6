#include "moment.h"

#include <stdlib.h>

struct moment *moment_new(size_t count, int64_t time) {
  struct moment *moment = calloc(1, sizeof *moment + count * sizeof *moment->snapshots);
  if (!moment) return NULL;
  moment->owners = 1;
  moment->time = time;
  moment->count = count;
  return moment;
}

void moment_set_task(struct moment *moment, size_t index, struct task *task) {
  struct snapshot *snapshot = &moment->snapshots[index];
  task->owners++;
  snapshot->task = task;
  snapshot->history = task->history;
  snapshot->caution = task->caution;
  snapshot->chain = task->chain;
  snapshot->call.number = NO_CALL;
}

void moment_release(struct moment *moment) {
  if (!moment || atomic_fetch_sub(&moment->owners, 1) > 1) return;
  for (size_t i = 0; i < moment->count; i++) {
    task_release(moment->snapshots[i].task);
    free(moment->snapshots[i].stack);
    free(moment->snapshots[i].links);
  }
  goroutines_free(moment->goroutines);
  free(moment);
}

bool moment_is_ready(struct moment *moment) {
  for (size_t i = 0; i < moment->count; i++) {
    struct snapshot *snapshot = &moment->snapshots[i];
    struct task_stat stat;
    if (snapshot->done) continue;
    if (!snapshot->awaited) return false;
    if (task_stat(snapshot->task, &stat) && (stat.state == 'R' || stat.state == 't')) return false;
  }
  return true;
}
