/* The source that stops nothing. Each catcher preempts its CPU's thread, and gives it a short
 * timer, which runs only while the thread does. The catchers then leave together, so all timers
 * fire within microseconds. That matters: a lock shows in that two threads are never seen inside
 * it, and a thread that is sampled just after another is found waiting for that one. */
#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../../clock.h"
#include "probe.h"
#include "source.h"

/* With the kernel's shortest period, a thread is seen just where it was preempted. An ordinary
 * user's timer gives no sample inside the kernel, so it must leave the thread time to get out. Each
 * firing costs some microseconds, so a thread that stays in the kernel is soon given up. */
#define SHORTEST_PERIOD (10 * MICROSECOND)
#define USER_PERIOD (30 * MICROSECOND)
#define LONGEST_IN_KERNEL (600 * MICROSECOND)

/* A catcher keeps its CPU for at most this long while it waits for the other catchers. */
#define LONGEST_MEETING (200 * MICROSECOND)

/* A catcher first looks for its samples after FIRST_PAUSE, and then ever more rarely. */
#define FIRST_PAUSE (80 * MICROSECOND)
#define LONGEST_PAUSE (2 * MILLISECOND)
#define LONGEST_QUEUE SECOND

/* A thread that has been in one wait for so many moments needs no probe and no catcher. */
enum { IDLE = 8 };

struct perf {
  int anchor; /* the machine's first event takes milliseconds to open, so one stays open */
  bool with_kernel, reads_memory;
  int most_probes;
  atomic_int probes, largest;
  atomic_int served, unserved; /* threads with a probe and without, at the present moment */
};

struct perf_thread {
  struct source *source;
  struct probe probe;
  int size;  /* of the buffer that its stack needs */
  int turns; /* moments for which it leaves its memory to others */
};

static int perf_attempt(void) {
  int fd = probe_open_idle(false);
  return fd < 0 ? errno : close(fd);
}

static int perf_open(struct source *source) {
  struct perf *perf = calloc(1, sizeof *perf);
  if (!perf) return ENOMEM;
  perf->anchor = probe_open_idle(true);
  perf->with_kernel = perf->anchor >= 0;
  if (!perf->with_kernel) perf->anchor = probe_open_idle(false);
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  perf->most_probes = files.rlim_cur < INT32_MAX ? (int)files.rlim_cur / 2 : INT32_MAX;
  perf->largest = PROBE_LARGEST;
  perf->reads_memory = source_reads_memory();
  source->state = perf;
  return 0;
}

static void perf_close(struct source *source) {
  struct perf *perf = source->state;
  if (perf->anchor >= 0) close(perf->anchor);
  free(perf);
}

static void perf_drop_probe(struct perf_thread *thread) {
  if (!thread->probe.samples) return;
  probe_close(&thread->probe);
  ((struct perf *)thread->source->state)->probes--;
}

static void perf_free_thread(void *data) {
  struct perf_thread *thread = data;
  perf_drop_probe(thread);
  source_release(thread->source);
  free(thread);
}

static int perf_size(const struct perf *perf, const struct perf_thread *thread) {
  int most = perf->largest;
  return thread->size < most ? thread->size : most;
}

/* Where locked memory runs out, all threads get smaller buffers, and in the end take turns. */
static int perf_give_probe(struct source *source, struct task *task) {
  struct perf *perf = source->state;
  struct perf_thread *thread = task->source_data;
  if (!thread) {
    if (!(thread = task->source_data = calloc(1, sizeof *thread))) return ENOMEM;
    *thread = (struct perf_thread){.source = source, .size = PROBE_USUAL};
    source->owners++;
    task->free_source_data = perf_free_thread;
  }
  if (thread->probe.samples) return 0;
  if (thread->turns > 0 || perf->probes >= perf->most_probes) return ENOMEM;
  int error = probe_open(&thread->probe, task->tid, perf_size(perf, thread), perf->with_kernel);
  perf->probes += !error;
  return error == EMFILE || error == ENFILE ? ENOMEM : error;
}

/* Gives up a probe that is not needed, or is needed more by others, or has the wrong size. */
static void perf_review(const struct perf *perf, const struct snapshot *snapshot, int turns) {
  struct perf_thread *thread = snapshot->task->source_data;
  if (thread->turns > 0) thread->turns--;
  if (!thread->probe.samples) return;
  thread->turns = turns;
  if (snapshot->history.was_short) thread->size = PROBE_LARGEST;
  bool is_dormant = snapshot->history.looks_in_wait >= IDLE;
  if (turns || is_dormant || thread->probe.size != perf_size(perf, thread)) {
    perf_drop_probe(thread);
  }
}

/* Returns for how many moments the threads that had a probe must leave the memory to the others. */
static int perf_share_memory(struct perf *perf) {
  int served = atomic_exchange(&perf->served, 0), unserved = atomic_exchange(&perf->unserved, 0);
  if (!unserved) return 0;
  if (perf->largest == PROBE_SMALLEST || perf->probes >= perf->most_probes) {
    return served ? (unserved + served - 1) / served : 0;
  }
  int most = perf->largest;
  perf->largest = (most > PROBE_USUAL ? PROBE_USUAL : most) / 2;
  return 0;
}

static void perf_prepare(struct source *source, struct moment *moment) {
  int turns = perf_share_memory(source->state);
  for (size_t i = 0; i < moment->count; i++) {
    struct snapshot *snapshot = &moment->snapshots[i];
    if (snapshot->task->held) continue;
    snapshot->deferred = snapshot->history.looks_in_wait >= IDLE;
    if (snapshot->task->source_data) perf_review(source->state, snapshot, turns);
  }
}

/* Returns whether the thread's timer has been set, and its sample is to come. */
static bool perf_catch(struct source *source, struct snapshot *snapshot) {
  struct perf *perf = source->state;
  snapshot_look(snapshot, perf->reads_memory);
  if (snapshot->seen != SEEN_RUNNING || !snapshot->stat.program) return false;
  int error = perf_give_probe(source, snapshot->task);
  if (error == ENOMEM) {
    snapshot->spared = SPARED_MEMORY;
    perf->unserved++;
  } else if (error) {
    snapshot_refuse(snapshot, error);
  }
  if (error) return false;
  perf->served++;
  struct probe *probe = &((struct perf_thread *)snapshot->task->source_data)->probe;
  if (perf->reads_memory) snapshot_copy_chain(snapshot); /* while it is preempted */
  int64_t now = clock_now();
  snapshot->woken = snapshot->history.has_waited && probe_activity(probe, now - 1, now).asleep;
  if (!snapshot->woken) probe_arm(probe, perf->with_kernel ? SHORTEST_PERIOD : USER_PERIOD);
  return !snapshot->woken;
}

/* Returns whether the wait for a thread's sample is over. A sample from after an exec is dropped,
 * as it shows another program. */
static bool perf_await(struct snapshot *snapshot, bool gives_up) {
  struct probe *probe = &((struct perf_thread *)snapshot->task->source_data)->probe;
  int64_t time = probe_take(probe, snapshot);
  struct activity since = probe_activity(probe, probe->armed, time ? time : clock_now());
  struct task_stat stat;
  bool is_same = task_stat(snapshot->task, &stat) && stat.program == snapshot->stat.program;
  if (!time && is_same && !gives_up && since.ran < LONGEST_IN_KERNEL && !since.asleep) return false;
  snapshot->in_kernel |= probe->period == USER_PERIOD && since.ran > 2 * USER_PERIOD;
  snapshot->woken = !time && since.asleep && snapshot->history.has_waited;
  if (!is_same) snapshot->registers.known = 0;
  probe_arm(probe, 0);
  return true;
}

static void perf_finish(struct snapshot *snapshot) {
  snapshot->task->held = false;
  snapshot->done = true;
}

static void perf_take(struct capture *capture, struct snapshot *first) {
  int timers = 0;
  for (struct snapshot *each = first; each; each = each->next) {
    if (atomic_exchange(&each->task->held, true)) {
      each->seen = SEEN_HELD;
      each->done = true;
    } else if (perf_catch(capture->source, each)) {
      timers++;
    } else {
      perf_finish(each);
    }
  }
  capture->moment->catchers_at_work--;
  int64_t deadline = clock_now() + LONGEST_MEETING;
  while (timers > 0 && capture->moment->catchers_at_work > 0 && clock_now() < deadline) continue;

  deadline += LONGEST_QUEUE;
  for (int64_t pause = FIRST_PAUSE; timers > 0; pause += pause < LONGEST_PAUSE ? pause : 0) {
    clock_pause(pause);
    for (struct snapshot *each = first; each; each = each->next) {
      if (each->done || !perf_await(each, capture->leaving || clock_now() > deadline)) continue;
      perf_finish(each);
      timers--;
    }
  }
}

const struct source_kind SOURCE_PERF = {.name = "perf",
                                        .attempt = perf_attempt,
                                        .open = perf_open,
                                        .close = perf_close,
                                        .prepare = perf_prepare,
                                        .take = perf_take};
