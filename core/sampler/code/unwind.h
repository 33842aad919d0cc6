/* Follows a copied stack from caller to caller. It ends early rather than guess. */
#pragma once

#include "space.h"

enum { MOST_FRAMES = 256 };

struct trace {
  uint32_t sites[MOST_FRAMES]; /* innermost first */
  int count;
  bool whole, spins;
  bool is_short;        /* the copy ended before the stack */
  long system_call;     /* that its innermost frame has just made, or -1 */
  uint64_t interrupted; /* for the history */
  uint64_t top;         /* how far up the next copy should go */
};

void unwind(struct space *space, struct sites *sites, const struct snapshot *snapshot,
            struct trace *trace);
