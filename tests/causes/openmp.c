/* OpenMP loops with one trouble each. It is linked with libgomp, and again with LLVM's libomp. */
#include <omp.h>

#include "slower.h"

enum { ROWS = 16, ITEMS = 40 };

static omp_lock_t table_lock;

static void smooth_field(void) {
#pragma omp parallel for schedule(static)
  for (int row = 0; row < ROWS; row++) WORK(even_seconds / STEPS / ROWS);
}

static void rebuild_mesh(void) { WORK(troubled_seconds / STEPS); }

static void factor_triangle(void) {
#pragma omp parallel for schedule(static)
  for (int row = 0; row < ROWS; row++) WORK(troubled_seconds / STEPS * skewed_part(row, ROWS));
}

static void decode_item(void) { WORK(0.1 * troubled_seconds / STEPS / ITEMS); }

static void add_to_histogram(void) {
#pragma omp critical
  WORK(0.9 * troubled_seconds / STEPS / ITEMS);
}

static void insert_into_table(void) {
  omp_set_lock(&table_lock);
  WORK(0.9 * troubled_seconds / STEPS / ITEMS);
  omp_unset_lock(&table_lock);
}

static void process_items(void (*store)(void)) {
#pragma omp parallel for schedule(dynamic)
  for (int item = 0; item < ITEMS; item++) {
    decode_item();
    store();
  }
}

static void run_steps(void (*after_smoothing)(void)) {
  omp_set_num_threads(workers);
  for (int step = 0; step < STEPS; step++) {
    smooth_field();
    after_smoothing();
  }
}

static void even(void) {
#pragma omp parallel for schedule(dynamic) num_threads(workers)
  for (int row = 0; row < STEPS * ROWS; row++) WORK(even_seconds / STEPS / ROWS);
}

static void after_even_work(void (*job)(int id)) {
  even();
#pragma omp parallel num_threads(workers)
  job(omp_get_thread_num());
}

static void fill_histogram(void) { process_items(add_to_histogram); }

static void fill_table(void) { process_items(insert_into_table); }

static void serial(void) { run_steps(rebuild_mesh); }

static void uneven(void) { run_steps(factor_triangle); }

static void critical(void) { run_steps(fill_histogram); }

static void lock(void) {
  omp_init_lock(&table_lock);
  run_steps(fill_table);
}

static void streaming(void) { after_even_work(add_vectors); }

static void one_line(void) { after_even_work(count_matches); }

int main(int argc, char **argv) {
  static const struct kind kinds[] = {
      {"even", even}, {"serial", serial},       {"uneven", uneven},     {"critical", critical},
      {"lock", lock}, {"streaming", streaming}, {"one-line", one_line}, {NULL, NULL},
  };
  run_kind(kinds, argc, argv);
  print_clocks(workers);
  return 0;
}
