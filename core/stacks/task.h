/* A thread of another process, and what can be seen of it without stopping it. */
#pragma once

#include <stdatomic.h>

#include "arch.h"

enum task_file { TASK_STAT, TASK_SCHEDSTAT, TASK_SYSCALL, TASK_WCHAN, TASK_FILES };

struct task_stat {
  char state, name[64];
  int cpu;
  uint64_t born;
  uint64_t program; /* changes with exec; 0 in the midst of one, and of an exit */
};

/* What one snapshot hands on to the next. */
struct task_history {
  int cpu;
  bool unnamed; /* the kernel did not say what it waited for */
  int blocked;  /* how many snapshots in a row found it in the same wait */
  uint64_t ran; /* changes whenever it runs; 0 if the kernel does not tell */
  uint64_t top; /* how far up its stack is worth copying */
};

struct task {
  atomic_int owners;
  atomic_bool held; /* by one of our threads, with ptrace */
  pid_t pid, tid;
  uint64_t born;
  int files[TASK_FILES];       /* -1 for one that is opened for each read */
  struct task_history history; /* not for the catchers, which get a copy */
};

struct snapshot {
  struct task *task;
  struct snapshot *next; /* of the same catcher */
  struct task_history history;
  atomic_bool interrupted, done; /* the rest is the catcher's until it is done */
  enum { SEEN_GONE, SEEN_SAME, SEEN_BLOCKED, SEEN_RUNNING, SEEN_HELD } seen;
  int error; /* why its stack was refused */
  struct task_stat stat;
  char syscall[192], wchan[64];
  long call;
  struct registers registers;
  uint64_t stack_start;
  size_t stack_size;
  uint8_t *stack;
};

struct task *task_open(pid_t pid, pid_t tid, bool keep_files); /* NULL if it is gone */
void task_release(struct task *task);
bool task_stat(const struct task *task, struct task_stat *stat);
ssize_t task_read_memory(pid_t tid, uint64_t address, void *buffer, size_t size);

/* Sets `seen`. A blocked thread's snapshot is then whole; a running one's lacks its stack. */
void task_look(struct snapshot *snapshot, bool with_stack);
void task_copy_stack(struct snapshot *snapshot);
void task_refuse(struct snapshot *snapshot, int error);
