/* Frees the middle of a file that a command is writing, so that its output cannot fill the disk.
 * The file keeps its size and its offsets, and the command notices nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct trim_rule {
  int64_t keep; /* bytes at each end */
  int64_t room; /* a file up to this size stays whole */
  int64_t gap;  /* between two looks at it */
};

struct trim {
  int fd; /* -1 for none */
  int64_t freed_up_to;
};

/* Frees one slice at most, and returns whether there is more to free. */
bool trim_step(struct trim *file, const struct trim_rule *rule);
