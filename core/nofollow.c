#include "nofollow.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Closes `fd` and passes `result` on, with its errno. */
static int nofollow_leave(int fd, int result) {
  int error = errno;
  if (fd >= 0) close(fd);
  errno = error;
  return result;
}

static int nofollow_fail(int fd, int error) {
  errno = error;
  return nofollow_leave(fd, -1);
}

static struct {
  pthread_mutex_t lock;
  char prefix[PATH_MAX], witness[PATH_MAX]; /* an empty prefix for no guard */
  struct stat file;
} guard = {.lock = PTHREAD_MUTEX_INITIALIZER};

int nofollow_guard(const char *folder, const char *witness) {
  pthread_mutex_lock(&guard.lock);
  guard.prefix[0] = '\0';
  int result = folder ? lstat(witness, &guard.file) : 0;
  if (folder && result == 0) {
    snprintf(guard.prefix, sizeof guard.prefix, "%s/", folder);
    snprintf(guard.witness, sizeof guard.witness, "%s", witness);
  }
  pthread_mutex_unlock(&guard.lock);
  return result;
}

static bool nofollow_is_stale(const char *path) {
  struct stat now;
  pthread_mutex_lock(&guard.lock);
  bool stale = guard.prefix[0] && strncmp(path, guard.prefix, strlen(guard.prefix)) == 0 &&
               (lstat(guard.witness, &now) || now.st_dev != guard.file.st_dev ||
                now.st_ino != guard.file.st_ino);
  pthread_mutex_unlock(&guard.lock);
  return stale;
}

/* Opens the folder that holds `path`, and points `name` at the last part. */
static int nofollow_parent(const char *path, const char **name) {
  if (path[0] != '/') return nofollow_fail(-1, EINVAL);
  if (nofollow_is_stale(path)) return nofollow_fail(-1, ESTALE);
  int folder = open("/", O_PATH | O_CLOEXEC);
  *name = path + 1;
  for (const char *slash; folder >= 0 && (slash = strchr(*name, '/')); *name = slash + 1) {
    char part[NAME_MAX + 1];
    if (slash == *name) continue;
    if (slash - *name > NAME_MAX) return nofollow_fail(folder, ENAMETOOLONG);
    snprintf(part, sizeof part, "%.*s", (int)(slash - *name), *name);
    int next = openat(folder, part, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    folder = nofollow_leave(folder, next);
  }
  return folder;
}

int nofollow_open(const char *path, int flags, int mode) {
  const char *name;
  int folder = nofollow_parent(path, &name);
  if (folder < 0) return -1;
  /* Neither block on a FIFO nor truncate, until it is known what the file is. */
  int careful = (flags & ~O_TRUNC) | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  int fd = nofollow_leave(folder, openat(folder, name, careful, mode < 0 ? 0666 : mode));
  struct stat file;
  if (fd < 0 || fstat(fd, &file)) return nofollow_leave(fd, -1);
  bool writing = (flags & O_ACCMODE) != O_RDONLY;
  if (!S_ISREG(file.st_mode) || (writing && file.st_nlink > 1)) return nofollow_fail(fd, ELOOP);
  if ((flags & O_TRUNC) && file.st_size > 0 && ftruncate(fd, 0)) return nofollow_leave(fd, -1);
  if (mode >= 0) fchmod(fd, (mode_t)mode);
  fcntl(fd, F_SETFL, flags & O_APPEND);
  return fd;
}

static int nofollow_open_folder(int parent, const char *name) {
  if (parent < 0) return -1;
  int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  return nofollow_leave(parent, folder);
}

int nofollow_mkdir(const char *path, int mode, uid_t owner) {
  const char *name;
  int parent = nofollow_parent(path, &name);
  if (parent < 0 || mkdirat(parent, name, 0777)) return nofollow_leave(parent, -1);
  if (mode < 0 && owner == (uid_t)-1) return nofollow_leave(parent, 0);
  int made = nofollow_open_folder(parent, name);
  bool failed = made < 0 || fchown(made, owner, (gid_t)-1) || (mode >= 0 && fchmod(made, mode));
  return nofollow_leave(made, failed ? -1 : 0);
}

int nofollow_chmod(const char *path, mode_t mode) {
  const char *name = NULL;
  int parent = nofollow_parent(path, &name);
  int folder = nofollow_open_folder(parent, name);
  return nofollow_leave(folder, folder < 0 ? -1 : fchmod(folder, mode));
}

int nofollow_rename(const char *from, const char *to) {
  const char *old_name, *new_name;
  int old_folder = nofollow_parent(from, &old_name);
  if (old_folder < 0) return -1;
  int new_folder = nofollow_parent(to, &new_name);
  int result = new_folder < 0 ? -1 : renameat(old_folder, old_name, new_folder, new_name);
  return nofollow_leave(old_folder, nofollow_leave(new_folder, result));
}

int nofollow_remove(const char *path) {
  const char *name;
  int folder = nofollow_parent(path, &name);
  if (folder < 0) return -1;
  int result = unlinkat(folder, name, 0);
  if (result && errno == EISDIR) result = unlinkat(folder, name, AT_REMOVEDIR);
  return nofollow_leave(folder, result);
}
