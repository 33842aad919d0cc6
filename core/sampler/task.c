#include "task.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../textfile.h"

static const char *const FILE_NAMES[TASK_FILES] = {"stat", "schedstat", "syscall", "wchan"};

enum { PATH_SIZE = 80 };

static const char *task_path(const struct task *task, const char *name, char path[PATH_SIZE]) {
  snprintf(path, PATH_SIZE, "/proc/%d/task/%d/%s", task->pid, task->tid, name);
  return path;
}

bool task_read_named(const struct task *task, const char *name, char *text, size_t size) {
  char path[PATH_SIZE];
  return textfile_read(task_path(task, name, path), text, size);
}

bool task_read(const struct task *task, enum task_file file, char *text, size_t size) {
  return task->files[file] >= 0 ? textfile_reread(task->files[file], text, size)
                                : task_read_named(task, FILE_NAMES[file], text, size);
}

bool task_stat(const struct task *task, struct task_stat *stat) {
  /* As proc(5) numbers them. */
  enum { STATE = 3, FLAGS = 9, USER = 14, SYSTEM = 15, THREADS = 20, BORN = 22, SIZE = 23 };
  enum { CODE_START = 26, STACK_START = 28, CPU = 39 };
  enum { EXITING = 4 };
  bool has_program = true;
  char text[1024];
  if (!task_read(task, TASK_STAT, text, sizeof text)) return false;
  char *name = strchr(text, '('), *at = strrchr(text, ')');
  if (!name || !at || !at[1]) return false;
  *at = '\0';
  *stat = (struct task_stat){.state = at[2]};
  memccpy(stat->name, name + 1, '\0', sizeof stat->name - 1);
  at++;
  for (int field = STATE; at && field <= CPU; field++, at = strchr(at + 1, ' ')) {
    if (field == FLAGS && strtoul(at, NULL, 10) & EXITING) has_program = false;
    if (field == CODE_START && strtoull(at, NULL, 10) == 0) has_program = false;
    if (field == USER) stat->user_ticks = strtoull(at, NULL, 10);
    if (field == SYSTEM) stat->system_ticks = strtoull(at, NULL, 10);
    if (field == THREADS) stat->threads = strtoull(at, NULL, 10);
    if (field == SIZE) stat->address_space = strtoull(at, NULL, 10);
    if (field == BORN) stat->born = strtoull(at, NULL, 10);
    if (field == CPU) stat->cpu = (int)strtol(at, NULL, 10);
    if (field >= CODE_START && field <= STACK_START) {
      stat->program = stat->program * 1000003 + strtoull(at, NULL, 10);
    }
  }
  if (!has_program) stat->program = 0;
  return stat->state != 'Z' && stat->state != 'X' && (!task->born || stat->born == task->born);
}

struct task *task_open(pid_t pid, pid_t tid, bool keep_files) {
  struct task *task = calloc(1, sizeof *task);
  if (!task) return NULL;
  task->owners = 1;
  task->pid = pid;
  task->tid = tid;
  for (int file = 0; file < TASK_FILES; file++) {
    char path[PATH_SIZE];
    task_path(task, FILE_NAMES[file], path);
    task->files[file] = keep_files ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  }
  struct task_stat stat;
  if (!task_stat(task, &stat)) {
    task_release(task);
    return NULL;
  }
  task->born = stat.born;
  task->history.cpu = stat.cpu;
  return task;
}

void task_release(struct task *task) {
  if (!task || atomic_fetch_sub(&task->owners, 1) > 1) return;
  for (int file = 0; file < TASK_FILES; file++) {
    if (task->files[file] >= 0) close(task->files[file]);
  }
  if (task->source_data) task->free_source_data(task->source_data);
  free(task);
}
