/* A goroutine that waits is on no thread. Go's runtime keeps a record of it, with the place at
 * which it will resume. This copies a process's records and their stacks at the moment of a
 * sample. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { GOROUTINES_MOST = 256, GOROUTINE_RECORD = 160 };

struct goroutine {
  uint64_t address; /* of its record */
  bool lives, is_ready;
  uint64_t low, high; /* the bounds of its stack */
  uint64_t thread;    /* that it is on, as the process numbers them; or 0 */
  uint64_t pc, sp;    /* where it will resume, if `stack` was copied */
  uint8_t *stack;
  size_t stack_size;
};

struct goroutines {
  struct goroutines *next;
  pid_t pid;
  int status_at, thread_at; /* in a runtime.g, and in a runtime.m; these vary with the version */
  atomic_bool begun, done;
  size_t count;
  struct goroutine each[];
};

/* Does nothing for NULL, or if another thread of the process has begun. */
void goroutines_copy(struct goroutines *goroutines, pid_t tid);
void goroutines_free(struct goroutines *first);
