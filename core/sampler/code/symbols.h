/* The names that a binary's symbol tables give its code. They last until `symbols_free`. */
#pragma once

#include "binary.h"

/* Sorted by address. The labels have no size of their own, and the slots are those of the GOT. */
struct symbols {
  struct binary *binary;
  Elf *packed;
  struct symbol *functions, *labels, *slots;
  size_t function_count, label_count, slot_count;
};

struct symbols symbols_read(struct binary *binary);
void symbols_free(struct symbols *symbols);

/* Each gives NULL rather than a neighbor's name. */
const char *symbols_function(const struct symbols *symbols, uint64_t address, uint64_t *start);
const char *symbols_target(const struct symbols *symbols, struct jump call);

/* Finds a function or a variable that the file exports. */
bool symbols_export(const struct binary *binary, const char *name, uint64_t *address);

char *symbols_demangle(const char *name); /* the caller frees it; NULL unless it is C++ */
