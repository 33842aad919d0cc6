/* Follows a copied stack from caller to caller. It ends early rather than guess. */
#pragma once

#include "../snapshot.h"
#include "space.h"

enum { MOST_FRAMES = 256 };

struct trace {
  uint32_t sites[MOST_FRAMES]; /* innermost first */
  int count;
  bool whole, spins;
  bool is_short;        /* the copy ended before the stack */
  long system_call;     /* as the code of its innermost frame tells it */
  uint64_t interrupted; /* as in task_history */
  uint64_t top;         /* how far up the next copy should go */

  /* The last site, if it is the code of the space's virtual machine, and the registers there. */
  const struct site *stop;
  struct registers registers;
};

/* Begins with the innermost frame, or else with the `caller` that a virtual machine returns to. */
void unwind(struct space *space, struct sites *sites, const struct snapshot *snapshot,
            const struct registers *caller, struct trace *trace);

/* Reads a word of the copied stack for a virtual machine, and makes the next copy reach that
 * far. */
bool unwind_read(const struct snapshot *snapshot, uint64_t address, uint64_t *value);
