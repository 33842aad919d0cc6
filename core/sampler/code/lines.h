/* Source lines and inlined functions, from DWARF. libdw's own lookups are not used: they need
 * .debug_aranges, which clang leaves out, and miss nested functions such as OpenMP's regions. */
#pragma once

#include "binary.h"

enum { MOST_INLINED = 32 };

/* The address ranges of a binary's compilation units, or of one unit's functions. */
struct spans {
  struct span *list;
  size_t count;
  const char *program; /* the binary's path */
};

/* The texts last as long as the binary. */
struct origin {
  const char *name, *file;
  const char *folder; /* that a relative `file` is in */
  int line;
  int declared; /* the line at which the function begins */
  bool is_fortran;
  const char *part; /* what to add to `name`, for an OpenMP region or a lambda in that function */
};

struct spans lines_read(struct binary *binary);
void lines_free(struct spans *spans);

/* The functions at an address, outermost first: all but that one are inlined. Returns how many. */
int lines_find(struct spans *units, uint64_t address, struct origin origins[MOST_INLINED]);
