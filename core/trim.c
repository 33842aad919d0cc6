#include "trim.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Whole blocks are freed, and only a few milliseconds' worth at once, since the command's end must
 * be noticed promptly. */
enum { BLOCK = 1 << 16, SLICE = 8 << 20 };

bool trim_step(struct trim *file, const struct trim_rule *rule) {
  struct stat now;
  if (file->fd < 0 || fstat(file->fd, &now)) return false;
  if (now.st_size < file->freed_up_to) file->freed_up_to = 0; /* the command has emptied it */
  if (now.st_size <= rule->room) return false;
  int64_t from = file->freed_up_to ? file->freed_up_to : (rule->keep / BLOCK + 1) * BLOCK;
  int64_t middle = (now.st_size - rule->keep) / BLOCK * BLOCK - from;
  int64_t size = middle < SLICE ? middle : SLICE;
  if (size <= 0 || fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, from, size)) {
    return false;
  }
  file->freed_up_to = from + size;
  return middle > size;
}
