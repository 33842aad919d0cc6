/* What a burner does between two looks at the clock. Each step takes a few microseconds. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Keeps the integer and floating-point units of a core busy, and touches no memory. */
void work_compute(void);

/* A buffer that is gone through again and again. */
struct stream {
  char *start;
  size_t size, next;
};

/* Maps at least `size` bytes and touches them, so that they are on the caller's NUMA node.
 * Returns 0 or an errno. */
int work_open_stream(struct stream *stream, size_t size);

/* Returns the bytes that it read and wrote. */
int64_t work_stream(struct stream *stream);

/* Also safe on a stream of zeros, or one that did not open. */
void work_close_stream(struct stream *stream);
