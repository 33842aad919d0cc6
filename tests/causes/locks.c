/* POSIX threads that take turns at a lock. In the troubled phase it is held for 90% of the work. */
#include "team.h"

static double item_seconds = 200e-6;
static void (*store_item)(void);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_spinlock_t spin_lock;
static _Alignas(128) atomic_int ledger_taken;

static void decode_item(void) { WORK(0.1 * item_seconds); }

static void update_index(void) {
  pthread_mutex_lock(&mutex);
  WORK(0.9 * item_seconds);
  pthread_mutex_unlock(&mutex);
}

static void append_to_journal(void) {
  pthread_spin_lock(&spin_lock);
  WORK(0.9 * item_seconds);
  pthread_spin_unlock(&spin_lock);
}

#if defined(__x86_64__)
#define RELAX() __asm__ volatile("pause")
#elif defined(__aarch64__)
#define RELAX() __asm__ volatile("yield")
#else
#define RELAX() (void)0
#endif

static void acquire(atomic_int *taken) {
  while (atomic_exchange_explicit(taken, 1, memory_order_acquire)) {
    while (atomic_load_explicit(taken, memory_order_relaxed)) RELAX();
  }
}

static void post_to_ledger(void) {
  acquire(&ledger_taken);
  WORK(0.9 * item_seconds);
  atomic_store_explicit(&ledger_taken, 0, memory_order_release);
}

static void book_entry(void) {
  while (atomic_exchange(&ledger_taken, 1)) continue;
  WORK(0.9 * item_seconds);
  ledger_taken = 0;
}

static void process_items(int id) {
  static _Alignas(128) atomic_int taken;
  advance_cells(id);
  while (taken++ < troubled_seconds / item_seconds) {
    decode_item();
    store_item();
  }
}

static void run_storing(void (*store)(void)) {
  store_item = store;
  run_team(workers, process_items);
}

static void with_mutex(void) { run_storing(update_index); }

static void with_brief_mutex(void) {
  item_seconds = 20e-6;
  run_storing(update_index);
}

static void with_spin_lock(void) {
  pthread_spin_init(&spin_lock, PTHREAD_PROCESS_PRIVATE);
  run_storing(append_to_journal);
}

static void with_own_lock(void) { run_storing(post_to_ledger); }

static void with_bare_lock(void) { run_storing(book_entry); }

int main(int argc, char **argv) {
  static const struct kind kinds[] = {
      {"mutex", with_mutex},       {"brief-mutex", with_brief_mutex}, {"spin-lock", with_spin_lock},
      {"own-lock", with_own_lock}, {"bare-lock", with_bare_lock},     {NULL, NULL},
  };
  run_kind(kinds, argc, argv);
  print_clocks(workers);
  return 0;
}
