/* What a binary calls its code. The texts last as long as the binary. */
#pragma once

#include "binary.h"

/* symbols.c. Each gives NULL rather than a neighbor's name. */
const char *symbols_function(struct binary *binary, uint64_t address, uint64_t *start);
const char *symbols_target(struct binary *binary, struct jump call);
char *symbols_demangle(const char *name); /* the caller frees it; NULL unless it is C++ */
void symbols_free(struct symbols *symbols);

/* lines.c */
enum { MOST_INLINED = 32 };

struct origin {
  const char *name, *file;
  const char *folder; /* that a relative `file` is in */
  int line;
  bool is_fortran;
};

/* The functions at an address, outermost first: all but that one are inlined. Returns how many. */
int lines_find(struct binary *binary, uint64_t address, struct origin sources[MOST_INLINED]);
void lines_free(struct units *units);
