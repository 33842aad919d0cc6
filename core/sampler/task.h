/* A thread of another process, and its files in /proc. */
#pragma once

#include <stdatomic.h>

#include "arch.h"
#include "chain.h"
#include "remote.h"

enum task_file { TASK_STAT, TASK_SCHEDSTAT, TASK_SYSCALL, TASK_WCHAN, TASK_FILES };

struct task_stat {
  char state, name[64];
  int cpu;
  uint64_t born, user_ticks, system_ticks, threads, address_space;
  uint64_t program; /* changes with exec; 0 in the midst of one, and of an exit */
};

/* What one snapshot hands on to the next. */
struct task_history {
  int cpu;
  bool is_wait_unnamed;         /* the kernel did not say what it waited for */
  int looks_in_wait;            /* how many snapshots in a row found it in the same wait */
  uint64_t ran;                 /* changes whenever it runs; 0 if the kernel does not tell */
  uint64_t stack_top;           /* how far up its stack is worth copying */
  uint64_t interrupted;         /* a checksum of the frames below a handler on an alternate stack */
  bool has_waited;              /* a snapshot has had the stack of one of its waits */
  bool was_short;               /* its last stack went on beyond the copy */
  uint64_t waits, system_ticks; /* as the guard last saw them */
  int64_t blocked_at;           /* when `waits` last grew */
  int64_t in_kernel_at;         /* when `system_ticks` last grew; 0 before the first look */
  int64_t spared_until;         /* as an addressee, it is spared until then */
};

struct task {
  atomic_int owners;
  atomic_bool held; /* by a catcher, which alone may then touch `source_data` */
  pid_t pid, tid;
  uint64_t born;
  int files[TASK_FILES];       /* -1 for one that is opened for each read */
  struct task_history history; /* the catchers get a copy of this and the next two */
  unsigned caution;            /* see sources/guard.h */
  struct chain chain;
  void *source_data; /* belongs to the source of samples */
  void (*free_source_data)(void *data);
};

struct task *task_open(pid_t pid, pid_t tid, bool keep_files); /* NULL if it is gone */
void task_release(struct task *task);
bool task_stat(const struct task *task, struct task_stat *stat);
bool task_read(const struct task *task, enum task_file file, char *text, size_t size);
bool task_read_named(const struct task *task, const char *name, char *text, size_t size);
