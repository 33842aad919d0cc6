/* The descendants of a process. A process group is not enough: MPI ranks and daemons leave it. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* Lists `root` and then its descendants, parents first. The caller frees the list.
 * Leaves errno at 0, unless a lack of descriptors may have left some out. */
pid_t *tree_list(pid_t root, size_t *count);

/* Signals every descendant of the calling process. */
void tree_signal(int signal);
