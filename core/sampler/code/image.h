/* Rebuilds, from a process's memory, a file that cannot be opened any more. What is loaded has the
 * code, the unwinding tables and the exported names. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* `base` is where the file's first byte is. The caller frees the result, which may be NULL. */
char *image_read(pid_t tid, uint64_t base, size_t *size);
