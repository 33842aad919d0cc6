#include "goroutines.h"

#include <stdlib.h>
#include <string.h>

#include "remote.h"

/* The words with which runtime.g begins, in every version. */
enum { LOW, HIGH, M = 6, SP, PC, SELF, WORDS = GOROUTINE_RECORD / 8 };

/* These have a bit for each status. The status is the low byte, and the garbage collector adds a
 * flag above it. */
enum { READY = 1 << 1, UNUSED = 1 << 0 | 1 << 6 | 1 << 11, STATUSES = 12 };

/* The copy holds up a CPU, and the innermost frames are enough to tell a wait. */
enum { LARGEST_STACK = 8 << 10 };

/* A goroutine that resumes clears its saved stack pointer, and the copy is then worthless. */
static void goroutines_copy_stack(struct goroutine *goroutine, pid_t tid) {
  if (goroutine->sp < goroutine->low || goroutine->sp >= goroutine->high) return;
  uint64_t size = goroutine->high - goroutine->sp, again[2];
  if (size > LARGEST_STACK) size = LARGEST_STACK;
  goroutine->stack = malloc(size);
  struct iovec local[] = {{goroutine->stack, size}, {again, sizeof again}};
  struct iovec remote[] = {remote_at(goroutine->sp, size),
                           remote_at(goroutine->address + SP * sizeof *again, sizeof again)};
  if (goroutine->stack &&
      process_vm_readv(tid, local, 2, remote, 2, 0) == (ssize_t)(size + sizeof again) &&
      again[0] == goroutine->sp && again[1] == goroutine->pc) {
    goroutine->stack_size = size;
  }
}

static void goroutines_take(const struct goroutines *all, struct goroutine *goroutine,
                            const uint64_t record[WORDS], pid_t tid) {
  uint8_t status = ((const uint8_t *)record)[all->status_at];
  if (record[SELF] != goroutine->address || status >= STATUSES || 1 << status & UNUSED) return;
  *goroutine = (struct goroutine){.address = goroutine->address,
                                  .lives = true,
                                  .is_ready = 1 << status & READY,
                                  .low = record[LOW],
                                  .high = record[HIGH],
                                  .pc = record[PC],
                                  .sp = record[SP]};
  if (record[M]) {
    remote_read(tid, record[M] + all->thread_at, &goroutine->thread, sizeof goroutine->thread);
  }
  goroutines_copy_stack(goroutine, tid);
}

/* The records come in one call, so that they are as nearly as possible of one moment. */
void goroutines_copy(struct goroutines *goroutines, pid_t tid) {
  if (!goroutines || atomic_exchange(&goroutines->begun, true)) return;
  uint64_t records[GOROUTINES_MOST][WORDS];
  struct iovec local = {records, goroutines->count * sizeof *records}, remote[GOROUTINES_MOST];
  for (size_t i = 0; i < goroutines->count; i++) {
    remote[i] = remote_at(goroutines->each[i].address, sizeof *records);
  }
  ssize_t size = process_vm_readv(tid, &local, 1, remote, goroutines->count, 0);
  for (ssize_t i = 0; i < size / (ssize_t)sizeof *records; i++) {
    goroutines_take(goroutines, &goroutines->each[i], records[i], tid);
  }
  goroutines->done = size > 0;
}

void goroutines_free(struct goroutines *first) {
  for (struct goroutines *next; first; first = next) {
    next = first->next;
    for (size_t i = 0; i < first->count; i++) free(first->each[i].stack);
    free(first);
  }
}
