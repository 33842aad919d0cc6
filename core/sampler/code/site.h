/* The places in code at which stacks were seen, each with all that unwinding needs of it. */
#pragma once

#include "spin.h"

struct site {
  struct binary *binary;
  uint64_t address;
  bool is_return; /* it follows a call, so the byte before it tells the function */
  uint32_t id;    /* from 1 */
  bool has_tables;
  enum spin spin;
  struct jump call;
  long system_call;    /* that returns here */
  struct rules *rules; /* NULL if neither the tables nor the instructions tell */
  bool has_locals;     /* whether the next two were looked for */
  struct locals locals;
  uint64_t function;
  struct calls { /* where the function that begins here calls `leaf` */
    const struct site *leaf;
    uint64_t last; /* the address after one */
    int count;
  } calls;
};

struct sites {
  struct site **list, **table; /* by id, and hashed */
  size_t count, table_size;
  struct binary *binaries, *vdso;
  int open_files;
  size_t copied; /* bytes of deleted files that were read from memory */
};

/* `tid` is a thread from which generated code can be read. NULL if there is no memory. */
struct site *sites_get(struct sites *sites, struct binary *binary, uint64_t address, bool is_return,
                       pid_t tid);
struct binary *sites_adopt(struct sites *sites, struct binary *binary);

/* The code of the function that a site is in, which the caller frees; or NULL and no size. */
uint8_t *sites_read_function(const struct site *site, uint64_t *start, size_t *size);
void sites_find_locals(struct site *site);
void sites_close(struct sites *sites);
