#include "tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "array.h"

struct list {
  pid_t *pids;
  size_t count;
  int shortage;
};

static void tree_note_failure(struct list *list) {
  if (errno == EMFILE || errno == ENFILE) list->shortage = errno;
}

static void tree_append(struct list *list, pid_t pid) {
  if (array_grow(&list->pids, list->count, sizeof pid)) list->pids[list->count++] = pid;
}

/* The file holds "PID PID ", and a read may end in the middle of a number. */
static void tree_append_listed(struct list *list, int fd) {
  char text[1024];
  pid_t pid = 0;
  for (ssize_t size; (size = read(fd, text, sizeof text)) > 0;) {
    for (ssize_t i = 0; i < size; i++) {
      if (text[i] != ' ') {
        pid = pid * 10 + (text[i] - '0');
      } else {
        tree_append(list, pid);
        pid = 0;
      }
    }
  }
}

/* A child belongs to the thread that forked it, so every thread is asked. */
static bool tree_append_children(struct list *list, pid_t parent) {
  char path[300];
  snprintf(path, sizeof path, "/proc/%d/task", parent);
  DIR *tasks = opendir(path);
  if (!tasks) {
    tree_note_failure(list);
    return false;
  }
  for (struct dirent *task; (task = readdir(tasks));) {
    if (task->d_name[0] == '.') continue;
    snprintf(path, sizeof path, "%s/children", task->d_name);
    int fd = openat(dirfd(tasks), path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
      tree_note_failure(list);
      continue;
    }
    tree_append_listed(list, fd);
    close(fd);
  }
  closedir(tasks);
  return true;
}

pid_t *tree_list(pid_t root, size_t *count) {
  struct list list = {0};
  tree_append(&list, root);
  if (!tree_append_children(&list, root)) list.count = 0;
  for (size_t i = 1; i < list.count; i++) tree_append_children(&list, list.pids[i]);
  *count = list.count;
  errno = list.shortage;
  return list.pids;
}

void tree_signal(int signal) {
  size_t count;
  pid_t *pids = tree_list(getpid(), &count);
  for (size_t i = 1; i < count; i++) kill(pids[i], signal);
  free(pids);
}
