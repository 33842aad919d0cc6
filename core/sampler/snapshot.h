/* What one thread was doing at one moment, and how to see that without stopping the thread. */
#pragma once

#include "goroutines.h"
#include "task.h"

/* Why a running thread's stack was not taken, though it was not refused. */
enum spared {
  SPARED_NOT,
  SPARED_CALL,
  SPARED_WAITS,
  SPARED_SIGNALS,
  SPARED_SANITIZER,
  SPARED_MEMORY
};

/* What a ptrace stop would do to a system call. */
enum risk {
  RISK_NONE,
  RISK_RESTART, /* it fails with EINTR, and can be started again with a new timeout */
  RISK_UNDO,    /* it starts again from its beginning */
  RISK_CUT,     /* it comes back short, and can be completed */
  RISK_LOSS,    /* nothing makes up for it */
};

/* The threads of one process at one moment; see sources/family.h. */
struct family {
  uint64_t non_leaders; /* all but the leader, which the kernel counts even when it has ended */
  atomic_int unreported, addressees, held;
  atomic_bool is_exposed; /* a stray signal could break a call of one that is not held */
  atomic_bool is_overdue; /* the others have not waited for an addressee's release */
};

struct snapshot {
  struct task *task;
  struct snapshot *next;             /* of the same catcher */
  struct family *family, own_family; /* the first of a process has the one that all share */
  struct task_history history;
  unsigned caution;
  struct chain chain;
  struct goroutines *goroutines; /* of its process, if that is Go's */
  bool deferred, ordered;        /* it may need no catcher; it has been given one */
  atomic_bool awaited, done;     /* the fields below are the catcher's until `done` */
  enum { SEEN_GONE, SEEN_SAME, SEEN_BLOCKED, SEEN_RUNNING, SEEN_HELD } seen;
  int error; /* why its stack was refused */
  enum spared spared;
  bool in_kernel;  /* it ran there */
  bool woken;      /* it was still on its way back from a wait */
  bool met_signal; /* one that its process ignores came while it was held */
  bool is_addressee;
  enum risk risk;
  struct task_stat stat;
  char syscall[192], wchan[64];
  struct system_call call;
  struct registers registers;
  uint64_t stack_start;
  size_t stack_size, links_size;
  uint8_t *stack, *links; /* the latter are the chain's */
};

/* Whether the thread is still in a long wait. If so, its snapshot is complete. */
bool snapshot_is_dormant(struct snapshot *snapshot);

/* Sets `seen`. A blocked thread's snapshot is then complete, and a running one's still lacks its
 * stack. */
void snapshot_look(struct snapshot *snapshot, bool with_stack);
void snapshot_copy_stack(struct snapshot *snapshot);
void snapshot_copy_chain(struct snapshot *snapshot);
void snapshot_refuse(struct snapshot *snapshot, int error);
