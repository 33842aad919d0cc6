/* One way up a copied stack. It may start with few registers: a blocked thread shows only its stack
 * pointer and its place. The others are searched for here, and stay unknown if in doubt. */
#pragma once

#include "rules.h"
#include "space.h"

struct walk {
  struct space *space;
  struct sites *sites;
  struct stack stack;
  struct registers registers;
  const struct site *stand_in; /* replaces the next site if only its function is certain */
};

/* Returns the site of the word at `slot`, or NULL if that is no return address. */
struct site *walk_return_at(struct walk *walk, uint64_t slot, uint64_t *address);

/* Finds the registers that the rules of the present site need. Returns false if it has found only
 * the frame pointer of its caller, which then has to serve in place of the rules. */
bool walk_complete(struct walk *walk, struct site *site);
