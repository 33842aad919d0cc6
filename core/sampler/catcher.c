#include "catcher.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../clock.h"
#include "../cpuset.h"

/* At the end, a transfer that is being carried on gets FINISHING_TIME before it is broken off. */
#define FINISHING_TIME (500 * MILLISECOND)
#define PARTING_TIME (700 * MILLISECOND)
enum { CATCHER_STACK = 512 << 10, SHORTEST_SLICE = 100000 };

/* A catcher stays busy while it waits for a thread to stop, and its CPU then gets a second one. */
struct catcher {
  struct catcher *next;
  pthread_t id;
  atomic_int owners;
  int cpu;
  struct capture capture;
  struct snapshot *gathered; /* while an order is put together */
  atomic_bool busy;
  atomic_llong cpu_time;
  pthread_mutex_t lock;
  pthread_cond_t changed;
  bool closing; /* under the lock, like the next two */
  struct moment *moment;
  struct snapshot *first;
};

static void catcher_release(struct catcher *catcher) {
  if (atomic_fetch_sub(&catcher->owners, 1) > 1) return;
  moment_release(catcher->moment);
  source_release(catcher->capture.source);
  pthread_cond_destroy(&catcher->changed);
  pthread_mutex_destroy(&catcher->lock);
  free(catcher);
}

/* From Linux 6.12, a thread that asks for a short slice gets its CPU as soon as it wakes. */
static void catcher_settle(int cpu) {
  struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t slice, deadline, period;
  } wish = {.size = sizeof wish, .nice = getpriority(PRIO_PROCESS, 0), .slice = SHORTEST_SLICE};
  if (sched_getscheduler(0) == SCHED_OTHER) syscall(SYS_sched_setattr, 0, &wish, 0);
  cpuset_pin(cpu);
  prctl(PR_SET_TIMERSLACK, 1);
  prctl(PR_SET_NAME, "stack catcher");
}

/* Sleeps until the time of its next moment. Returns NULL when the catcher is to end. */
static struct moment *catcher_await(struct catcher *catcher) {
  pthread_mutex_lock(&catcher->lock);
  while (!catcher->moment && !catcher->closing) {
    pthread_cond_wait(&catcher->changed, &catcher->lock);
  }
  struct moment *moment = NULL;
  while (catcher->moment && !catcher->closing) {
    struct timespec time = clock_timespec(catcher->moment->time);
    if (pthread_cond_timedwait(&catcher->changed, &catcher->lock, &time) == 0) continue;
    moment = catcher->moment;
    catcher->moment = NULL;
  }
  pthread_mutex_unlock(&catcher->lock);
  return moment;
}

static void *catcher_main(void *argument) {
  struct catcher *catcher = argument;
  catcher_settle(catcher->cpu);
  sigset_t own;
  sigemptyset(&own);
  sigaddset(&own, CATCHER_SIGNAL);
  pthread_sigmask(SIG_UNBLOCK, &own, NULL);
  for (struct moment *moment; (moment = catcher_await(catcher));) {
    catcher->capture.moment = moment;
    catcher->capture.source->kind->take(&catcher->capture, catcher->first);
    moment_release(moment);
    catcher->cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
    catcher->busy = false;
  }
  catcher_release(catcher);
  return NULL;
}

static struct catcher *catcher_start(int cpu, struct source *source) {
  struct catcher *catcher = calloc(1, sizeof *catcher);
  if (!catcher) return NULL;
  catcher->owners = 2;
  catcher->cpu = cpu;
  catcher->capture.source = source;
  pthread_mutex_init(&catcher->lock, NULL);
  clock_init_condition(&catcher->changed);

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, CATCHER_STACK);
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int error = pthread_create(&catcher->id, &attributes, catcher_main, catcher);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);
  if (!error) {
    source->owners++;
    return catcher;
  }
  free(catcher);
  errno = error;
  return NULL;
}

static struct catcher *catchers_find(struct catchers *catchers, int cpu) {
  struct catcher **link = &catchers->first;
  while (*link && ((*link)->cpu != cpu || (*link)->busy)) link = &(*link)->next;
  if (!*link) *link = catcher_start(cpu, catchers->source);
  return *link;
}

int catchers_order(struct catchers *catchers, struct moment *moment) {
  int error = 0;
  /* Each catcher's list grows at its head. Running threads are added last, so that they are caught
   * first. */
  for (int running = 0; running <= 1; running++) {
    for (size_t i = 0; i < moment->count && !error; i++) {
      struct snapshot *snapshot = &moment->snapshots[i];
      if (snapshot->ordered || snapshot->deferred || snapshot->done) continue;
      if ((snapshot->history.looks_in_wait <= 1) != running) continue;
      snapshot->ordered = true;
      struct catcher *catcher = catchers_find(catchers, snapshot->history.cpu);
      if (!catcher) {
        error = errno;
        break;
      }
      moment->catchers_at_work += !catcher->gathered;
      snapshot->next = catcher->gathered;
      catcher->gathered = snapshot;
    }
  }
  for (struct catcher *catcher = catchers->first; catcher; catcher = catcher->next) {
    if (catcher->gathered && !error) {
      moment->owners++;
      catcher->busy = true;
      pthread_mutex_lock(&catcher->lock);
      catcher->moment = moment;
      catcher->first = catcher->gathered;
      pthread_mutex_unlock(&catcher->lock);
      pthread_cond_signal(&catcher->changed);
    }
    catcher->gathered = NULL;
  }
  return error;
}

int64_t catchers_cpu_time(const struct catchers *catchers, int64_t *busiest) {
  int64_t sum = *busiest = 0;
  for (struct catcher *each = catchers->first; each; each = each->next) {
    int64_t used = each->cpu_time;
    sum += used;
    if (used > *busiest) *busiest = used;
  }
  return sum;
}

/* A catcher that still waits for a thread to stop is left to finish that by itself. */
void catchers_close(struct catchers *catchers) {
  for (struct catcher *each = catchers->first; each; each = each->next) {
    pthread_mutex_lock(&each->lock);
    each->closing = true;
    pthread_mutex_unlock(&each->lock);
    pthread_cond_signal(&each->changed);
  }
  int64_t began = clock_now(), deadline = began + PARTING_TIME;
  for (struct catcher *each; (each = catchers->first);) {
    each->capture.leaving = clock_now() > began + FINISHING_TIME;
    struct timespec soon = clock_timespec(clock_read(CLOCK_REALTIME) + 2 * MILLISECOND);
    bool joined = pthread_timedjoin_np(each->id, NULL, &soon) == 0;
    if (!joined && catchers->source->kind->holds) pthread_kill(each->id, CATCHER_SIGNAL);
    if (!joined && clock_now() < deadline) continue;
    if (!joined) pthread_detach(each->id);
    catchers->first = each->next;
    catcher_release(each);
  }
}
