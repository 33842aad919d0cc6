/* Reads the small text files of /proc and /sys. A file that cannot be read gives an empty text. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Room for /proc/PID/status, which is long on a machine with many CPUs. */
enum { STATUS_SIZE = 8192 };

static inline bool textfile_reread(int fd, char *text, size_t size) {
  ssize_t length = fd < 0 ? -1 : pread(fd, text, size - 1, 0);
  text[length > 0 ? length : 0] = '\0';
  return length > 0;
}

static inline bool textfile_read(const char *path, char *text, size_t size) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  bool has_text = textfile_reread(fd, text, size);
  int error = errno;
  if (fd >= 0) close(fd);
  errno = error;
  return has_text;
}

/* Returns the number that follows `label`, or 0 if there is none. */
static inline uint64_t textfile_number(const char *text, const char *label, int base) {
  const char *at = strstr(text, label);
  return at ? strtoull(at + strlen(label), NULL, base) : 0;
}
