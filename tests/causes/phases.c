/* POSIX threads that wait for each other: for a serial phase, or for the slowest of them. */
#include "team.h"

static pthread_barrier_t barrier;

static void smooth_field(void) { WORK(even_seconds / STEPS / workers); }

static void parse_input(void) { WORK(troubled_seconds); }

static void merge_results(void) { WORK(troubled_seconds / STEPS); }

static void plan_batch(void) { WORK(troubled_seconds / STEPS); }

static void trace_rays(int id) { WORK(troubled_seconds / STEPS * skewed_part(id, workers)); }

static void sort_bucket(int id) { WORK(troubled_seconds * skewed_part(id, workers)); }

static void encode_slice(int id) { WORK(troubled_seconds / STEPS * skewed_part(id, workers)); }

static void run_with_barrier(void (*job)(int id)) {
  pthread_barrier_init(&barrier, NULL, workers);
  run_team(workers, job);
}

static void even(void) { run_team(workers, advance_cells); }

static void serial_start(void) {
  parse_input();
  run_team(workers, advance_cells);
}

static void step_and_merge(int id) {
  for (int step = 0; step < STEPS; step++) {
    smooth_field();
    pthread_barrier_wait(&barrier);
    if (id == 0) merge_results();
    pthread_barrier_wait(&barrier);
  }
}

static void serial_barrier(void) { run_with_barrier(step_and_merge); }

static void step_and_trace(int id) {
  for (int step = 0; step < STEPS; step++) {
    smooth_field();
    trace_rays(id);
    pthread_barrier_wait(&barrier);
  }
}

static void uneven_barrier(void) { run_with_barrier(step_and_trace); }

static void uneven_join(void) {
  run_team(workers, advance_cells);
  run_team(workers, sort_bucket);
}

/* A pool to which the main thread hands one batch at a time. */
static struct {
  pthread_mutex_t mutex;
  pthread_cond_t posted, finished;
  int batch, busy;
  void (*task)(int id);
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0, 0};

static void serve_pool(int id) {
  for (int batch = 1; batch <= STEPS; batch++) {
    pthread_mutex_lock(&pool.mutex);
    while (pool.batch < batch) pthread_cond_wait(&pool.posted, &pool.mutex);
    pthread_mutex_unlock(&pool.mutex);
    smooth_field();
    if (pool.task) pool.task(id);
    pthread_mutex_lock(&pool.mutex);
    if (--pool.busy == 0) pthread_cond_signal(&pool.finished);
    pthread_mutex_unlock(&pool.mutex);
  }
}

static void run_pool(void (*before_batch)(void), void (*task)(int id)) {
  struct member team[MAX_WORKERS];
  int size = workers;
  pool.task = task;
  start_team(team, size, serve_pool);
  for (int batch = 1; batch <= STEPS; batch++) {
    if (before_batch) before_batch();
    pthread_mutex_lock(&pool.mutex);
    pool.batch = batch;
    pool.busy = size;
    pthread_cond_broadcast(&pool.posted);
    while (pool.busy > 0) pthread_cond_wait(&pool.finished, &pool.mutex);
    pthread_mutex_unlock(&pool.mutex);
  }
  join_team(team, size);
}

static void serial_pool(void) { run_pool(plan_batch, NULL); }

static void uneven_pool(void) { run_pool(NULL, encode_slice); }

/* Each worker starts two helpers of its own, as a threaded library would. */
static void start_helpers(int id) {
  (void)id;
  run_team(2, advance_cells);
}

static void nested(void) { run_team(workers, start_helpers); }

int main(int argc, char **argv) {
  static const struct kind kinds[] = {
      {"even", even},
      {"serial-start", serial_start},
      {"serial-barrier", serial_barrier},
      {"serial-pool", serial_pool},
      {"uneven-barrier", uneven_barrier},
      {"uneven-join", uneven_join},
      {"uneven-pool", uneven_pool},
      {"nested", nested},
      {NULL, NULL},
  };
  run_kind(kinds, argc, argv);
  print_clocks(workers);
  return 0;
}
