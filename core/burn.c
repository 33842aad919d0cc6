#include "burn.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "clock.h"
#include "cpuset.h"
#include "work.h"

/* The burner makes up for a stall this long, such as a busy neighbor's time slice, and no more. */
#define MAX_DEBT (25.0 * MILLISECOND)

/* Short cycles make the load smooth, but a spell of work must be far longer than a wake-up. */
#define SHORTEST_SPELL (0.4 * MILLISECOND)
#define MIN_CYCLE (3.0 * MILLISECOND)
#define MAX_CYCLE (12.0 * MILLISECOND)

/* Cycles vary by a tick of a common kernel, so that each may start anywhere between two ticks. */
#define CYCLE_SPREAD (4.0 * MILLISECOND)

/* When others use more than the target, a hold rests to even that out. It owes at most this long a
 * rest, so that a long overload is not followed by a long gap. */
#define MAX_SURPLUS (100.0 * MILLISECOND)

/* While others exceed the target, the gauge is read only this often, since each look takes CPU time
 * from them. */
#define RAREST_LOOK (25.0 * MILLISECOND)

struct burner {
  pthread_t thread;
  clockid_t clock;
  int cpu, nice, error;
  int64_t period;
  size_t buffer_size;
  struct stream stream;
  _Atomic int64_t moved;
  sem_t ready;
  struct gauge gauge;   /* the thread's own */
  pthread_mutex_t lock; /* for the two conditions, and the two fields after them */
  pthread_cond_t changed, looked;
  struct gauge_totals totals;
  bool wants_look;
  _Atomic double share;
  atomic_bool stopping;
};

/* Random, because a fixed cycle beats against the kernel's tick and misleads top. */
static int64_t burn_cycle_length(const struct burner *burner, double share, unsigned *seed) {
  if (burner->period) return burner->period;
  double shortest = fmin(fmax(SHORTEST_SPELL / share, MIN_CYCLE), MAX_CYCLE);
  return (int64_t)(shortest + CYCLE_SPREAD * rand_r(seed) / RAND_MAX);
}

static void burn_step(struct burner *burner) {
  if (burner->buffer_size) {
    /* `+=` would be a locked instruction, which waits for the stream's writes. */
    int64_t moved = burner->moved + work_stream(&burner->stream);
    atomic_store_explicit(&burner->moved, moved, memory_order_relaxed);
  } else {
    work_compute();
  }
}

static void burn_work(struct burner *burner, int64_t until) {
  while (clock_now() < until && !burner->stopping) burn_step(burner);
}

/* Works until the thread's CPU clock reaches `goal`, or the cycle ends. Reading that clock is a
 * system call, so the work itself watches the monotonic one, and counts as user time. */
static void burn_until(struct burner *burner, double goal, int64_t cycle_end) {
  for (;;) {
    int64_t owed = (int64_t)goal - clock_read(CLOCK_THREAD_CPUTIME_ID);
    int64_t now = clock_now();
    if (owed <= 0 || now >= cycle_end || burner->stopping) return;
    burn_work(burner, owed < cycle_end - now ? now + owed : cycle_end);
  }
}

static void burn_rest(struct burner *burner, int64_t until) {
  struct timespec deadline = clock_timespec(until);
  pthread_mutex_lock(&burner->lock);
  while (!burner->stopping && clock_now() < until) {
    pthread_cond_timedwait(&burner->changed, &burner->lock, &deadline);
  }
  pthread_mutex_unlock(&burner->lock);
}

static void burn_await_share(struct burner *burner) {
  pthread_mutex_lock(&burner->lock);
  while (burner->share <= 0 && !burner->wants_look && !burner->stopping) {
    pthread_cond_wait(&burner->changed, &burner->lock);
  }
  pthread_mutex_unlock(&burner->lock);
}

static void burn_wake(struct burner *burner) {
  pthread_mutex_lock(&burner->lock);
  pthread_cond_signal(&burner->changed);
  pthread_mutex_unlock(&burner->lock);
}

/* The kernel moves a thread whose CPU goes offline or leaves the cpuset, and not back. */
static bool burn_return_to_cpu(const struct burner *burner) {
  return sched_getcpu() == burner->cpu || cpuset_pin(burner->cpu);
}

/* `goal` is what the CPU clock should read at the cycle's end. It only ever adds up, so each
 * cycle's error, and the cost of waking, is made good in the next. */
static void burn_cycles(struct burner *burner, unsigned *seed) {
  int64_t cycle_end = clock_now();
  double goal = (double)clock_read(CLOCK_THREAD_CPUTIME_ID);
  for (double share; (share = burner->share) > 0 && !burner->stopping;) {
    int64_t now = clock_now();
    goal += share * (double)(now - cycle_end);
    goal = fmin(goal, (double)clock_read(CLOCK_THREAD_CPUTIME_ID) + MAX_DEBT * share);
    int64_t length = burn_cycle_length(burner, share, seed);
    cycle_end = now + length;
    goal += share * (double)length;
    if (burn_return_to_cpu(burner)) {
      burn_until(burner, share < 1 ? goal : goal + (double)length, cycle_end);
    }
    burn_rest(burner, cycle_end);
  }
}

static bool burn_look(struct burner *burner) {
  burn_return_to_cpu(burner); /* if that fails, the gauge notices */
  bool is_known = gauge_look(&burner->gauge);
  pthread_mutex_lock(&burner->lock);
  burner->totals = burner->gauge.totals;
  burner->wants_look = false;
  pthread_cond_signal(&burner->looked);
  pthread_mutex_unlock(&burner->lock);
  return is_known;
}

/* Like `burn_cycles`, but for the whole CPU, whose busy time falls short of the target by `debt`.
 * The CPU is busy during a spell whoever runs, so spells are timed by the monotonic clock. */
static void burn_held_cycles(struct burner *burner, unsigned *seed) {
  const struct gauge_totals *totals = &burner->gauge.totals;
  bool is_known = burn_look(burner);
  for (double share, debt = 0; (share = burner->share) > 0 && !burner->stopping;) {
    struct gauge_totals before = *totals;
    int64_t began = burner->gauge.time, length = burn_cycle_length(burner, share, seed);
    double spell = share < 1 ? fmin(debt + share * (double)length, (double)length) : (double)length;
    if (is_known && spell > 0) {
      burn_work(burner, began + (int64_t)spell);
      gauge_look(&burner->gauge);
    } else {
      length = (int64_t)fmax((double)length, fmin(-debt / share, RAREST_LOOK));
    }
    burn_rest(burner, began + length);
    is_known = burn_look(burner);
    debt += share * (double)(totals->span - before.span) - (double)(totals->busy - before.busy);
    debt = fmax(fmin(debt, MAX_DEBT * share), -fmax(MAX_SURPLUS, (double)length) * share);
  }
}

static int burn_settle(struct burner *burner) {
  prctl(PR_SET_NAME, "burn");
  prctl(PR_SET_TIMERSLACK, 1);
  if (!cpuset_pin(burner->cpu)) return errno;
  int priority = getpriority(PRIO_PROCESS, 0) + burner->nice; /* on Linux, this thread's own */
  if (burner->nice && setpriority(PRIO_PROCESS, 0, priority)) return errno;
  return burner->buffer_size ? work_open_stream(&burner->stream, burner->buffer_size) : 0;
}

static void *burn_main(void *argument) {
  struct burner *burner = argument;
  unsigned seed = (unsigned)clock_now();
  int error = burner->error = burn_settle(burner);
  sem_post(&burner->ready);
  while (!error && !burner->stopping) {
    (burner->gauge.source ? burn_held_cycles : burn_cycles)(burner, &seed);
    burn_await_share(burner);
  }
  return NULL;
}

struct burner *burn_start(int cpu, int64_t period, int nice, size_t buffer_size,
                          enum gauge_source source) {
  struct burner *burner = calloc(1, sizeof *burner);
  if (!burner) return NULL;
  burner->cpu = cpu;
  burner->period = period;
  burner->nice = nice;
  burner->buffer_size = buffer_size;
  burner->gauge = (struct gauge){.source = source, .cpu = cpu};
  sem_init(&burner->ready, 0, 0);
  pthread_mutex_init(&burner->lock, NULL);
  clock_init_condition(&burner->changed);
  clock_init_condition(&burner->looked);
  int error = pthread_create(&burner->thread, NULL, burn_main, burner);
  if (error) {
    free(burner);
  } else {
    TEMP_FAILURE_RETRY(sem_wait(&burner->ready));
    error = burner->error ? burner->error : pthread_getcpuclockid(burner->thread, &burner->clock);
    if (error) burn_stop(burner);
  }
  errno = error;
  return error ? NULL : burner;
}

void burn_set(struct burner *burner, double share) {
  if (atomic_exchange(&burner->share, share) <= 0 && share > 0) burn_wake(burner);
}

int64_t burn_cpu_time(struct burner *burner) { return clock_read(burner->clock); }

struct gauge_totals burn_totals(struct burner *burner) {
  struct timespec deadline = clock_timespec(clock_now() + (int64_t)RAREST_LOOK);
  pthread_mutex_lock(&burner->lock);
  if (burner->gauge.source && burner->share <= 0) {
    burner->wants_look = true;
    pthread_cond_signal(&burner->changed);
    while (burner->wants_look &&
           !pthread_cond_timedwait(&burner->looked, &burner->lock, &deadline)) {
    }
  }
  struct gauge_totals totals = burner->totals;
  pthread_mutex_unlock(&burner->lock);
  return totals;
}

int64_t burn_bytes_moved(struct burner *burner) { return burner->moved; }

void burn_stop(struct burner *burner) {
  burner->stopping = true;
  burn_wake(burner);
  pthread_join(burner->thread, NULL);
  work_close_stream(&burner->stream);
  free(burner);
}
