/* limited KIND THREADS [STRENGTH [SECONDS]]: a program whose bottleneck is known by construction.
 * It does SECONDS (default 1) of work in all, measured in CPU time so that it takes as long on any
 * machine, and shared among THREADS. STRENGTH is the percent of that work which has the trouble. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { MAX_THREADS = 4096, BLOCK = 4096, MIB = 1 << 20 };
static const double STEP = 0.001;

static int threads;
static double strength, seconds;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static atomic_int steps_left, turn;

static double clock_seconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double cpu_time(void) { return clock_seconds(CLOCK_THREAD_CPUTIME_ID); }

static double now(void) { return clock_seconds(CLOCK_MONOTONIC); }

static void require(int ok, const char *what) {
  if (ok) return;
  perror(what);
  exit(1);
}

static void spin(double duration) {
  for (double until = now() + duration; now() < until;) {
    for (volatile int i = 0; i < 200; i++) continue;
  }
}

/* The CPU clock is a system call, so it is read rarely. */
static void compute(double duration) {
  double end = cpu_time() + duration, left = duration;
  while (left > 0) {
    spin(left);
    left = end - cpu_time();
  }
}

static int take_step(void) { return atomic_fetch_sub(&steps_left, 1) > 0; }

static int scratch_file(int flags) {
  int fd = open(".", O_TMPFILE | O_RDWR | flags, 0600);
  require(fd >= 0, "scratch file");
  return fd;
}

static void plain(int id) {
  (void)id;
  compute(seconds / threads);
}

static void locked(int id) {
  (void)id;
  while (take_step()) {
    pthread_mutex_lock(&mutex);
    compute(STEP * strength);
    pthread_mutex_unlock(&mutex);
    compute(STEP * (1 - strength));
  }
}

/* The same in steps of microseconds, which are too short for the CPU clock. */
static void hurried(int id) {
  (void)id;
  while (take_step()) {
    for (int i = 0; i < 20; i++) {
      pthread_mutex_lock(&mutex);
      spin(STEP / 20 * strength);
      pthread_mutex_unlock(&mutex);
      spin(STEP / 20 * (1 - strength));
    }
  }
}

/* A fair lock made of a condition variable, as interpreters have. */
static void ticketed(int id) {
  static atomic_int next_ticket, serving;
  (void)id;
  while (take_step()) {
    pthread_mutex_lock(&mutex);
    for (int ticket = next_ticket++; ticket != atomic_load(&serving);)
      pthread_cond_wait(&changed, &mutex);
    pthread_mutex_unlock(&mutex);
    compute(STEP * strength);
    pthread_mutex_lock(&mutex);
    serving++;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&mutex);
    compute(STEP * (1 - strength));
  }
}

static void phased(int id) {
  pthread_barrier_wait(&barrier);
  if (id == 0) compute(seconds * strength);
  pthread_barrier_wait(&barrier);
  compute(seconds * (1 - strength) / threads);
}

static void uneven(int id) {
  for (int step = 0; step < seconds / STEP; step++) {
    compute(STEP * ((id == 0 ? strength : 0) + (1 - strength) / threads));
    pthread_barrier_wait(&barrier);
  }
}

/* One thread works; the others look for work every 2 ms, and find none. */
static void pooled(int id) {
  if (id == 0) {
    compute(seconds);
    turn = 1;
  }
  pthread_cond_t never = PTHREAD_COND_INITIALIZER;
  pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&own);
  while (!turn) {
    double wake = now() + 0.002;
    struct timespec time = {(time_t)wake, (long)((wake - (double)(time_t)wake) * 1e9)};
    pthread_cond_clockwait(&never, &own, CLOCK_MONOTONIC, &time);
  }
}

static void spinning(int id) {
  if (id == 0) {
    compute(seconds * strength);
    turn = 1;
  }
  while (!turn) continue;
  compute(seconds * (1 - strength) / threads);
}

static void calling(int id) {
  static _Thread_local char buffer[16 * BLOCK];
  int fd = open("/dev/urandom", O_RDONLY);
  (void)id;
  while (take_step()) {
    for (double end = cpu_time() + STEP * strength; cpu_time() < end;) {
      require(read(fd, buffer, sizeof buffer) > 0, "read");
    }
    compute(STEP * (1 - strength));
  }
}

static void faulting(int id) {
  char *pages = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(pages != MAP_FAILED, "mmap");
  (void)id;
  while (take_step()) {
    for (double end = cpu_time() + STEP * strength; cpu_time() < end;) {
      for (int offset = 0; offset < MIB / 4; offset += BLOCK) pages[offset] = 1;
      madvise(pages, MIB / 4, MADV_DONTNEED);
    }
    compute(STEP * (1 - strength));
  }
}

static void syncing(int id) {
  static _Alignas(BLOCK) char block[16 * BLOCK];
  int fd = scratch_file(O_DSYNC | O_DIRECT);
  (void)id;
  while (take_step()) {
    for (double end = now() + STEP * strength; now() < end;) {
      require(pwrite(fd, block, sizeof block, 0) > 0, "write");
    }
    compute(STEP * (1 - strength));
  }
}

/* Touches STRENGTH MiB of a mapped file at random for SECONDS: run it with less memory. */
static void paging(int id) {
  static char chunk[MIB];
  size_t size = (size_t)(strength * 100 / threads) * MIB;
  require(size > 0, "no size");
  int fd = scratch_file(0);
  for (size_t done = 0; done < size; done += MIB) require(write(fd, chunk, MIB) == MIB, "write");
  fsync(fd);
  volatile char *pages = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
  require(pages != MAP_FAILED, "mmap");
  madvise((void *)pages, size, MADV_RANDOM);
  unsigned seed = id;
  for (double end = now() + seconds; now() < end;) (void)pages[rand_r(&seed) % size];
}

static void sleeping(int id) {
  (void)id;
  for (int step = 0; step < seconds / threads / (10 * STEP); step++) {
    compute(10 * STEP * (1 - strength));
    usleep((useconds_t)(10 * STEP * strength * 1e6));
  }
}

/* Many threads that wake now and then for SECONDS, for a collector to follow. */
static void crowd(int id) {
  (void)id;
  for (double end = now() + seconds; now() < end;) usleep(250000);
}

static const struct kind {
  const char *name;
  void (*work)(int id);
} kinds[] = {
    {"plain", plain},       {"locked", locked},   {"ticketed", ticketed}, {"phased", phased},
    {"uneven", uneven},     {"pooled", pooled},   {"spinning", spinning}, {"calling", calling},
    {"faulting", faulting}, {"syncing", syncing}, {"paging", paging},     {"sleeping", sleeping},
    {"hurried", hurried},   {"crowd", crowd},     {NULL, NULL},
};

static const struct kind *kind = kinds;

static void *begin(void *id) {
  kind->work(*(int *)id);
  return NULL;
}

int main(int argc, char **argv) {
  while (argc > 2 && kind->name && strcmp(kind->name, argv[1]) != 0) kind++;
  threads = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
  if (!kind->name || threads < 1 || threads > MAX_THREADS) {
    fputs("usage: limited KIND THREADS [STRENGTH [SECONDS]]\n", stderr);
    return 2;
  }
  strength = argc > 3 ? strtod(argv[3], NULL) / 100 : 1;
  seconds = argc > 4 ? strtod(argv[4], NULL) : 1;
  steps_left = (int)(seconds / STEP);
  pthread_barrier_init(&barrier, NULL, threads);

  static pthread_t handles[MAX_THREADS];
  static int ids[MAX_THREADS];
  for (int i = 0; i < threads; i++) {
    ids[i] = i;
    require(pthread_create(&handles[i], NULL, begin, &ids[i]) == 0, "pthread_create");
  }
  for (int i = 0; i < threads; i++) pthread_join(handles[i], NULL);
  return 0;
}
