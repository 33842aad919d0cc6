/* The code that one process has mapped, between two execs. */
#pragma once

#include "../task.h"
#include "site.h"

struct mapping {
  uint64_t start, end, offset, inode;
  uint64_t base; /* of its file's first byte; 0 if that is not mapped */
  dev_t device;
  char *path;
  struct binary *binary; /* once it was needed */
  int64_t confirmed;     /* the last moment after which it was still there */
};

struct space {
  pid_t pid, tid;   /* the thread is any that lives, as the leader may not */
  uint64_t program; /* as in task_stat */
  struct mapping *mappings;
  size_t count;
  int opened;           /* grows whenever a stack meets one of them for the first time */
  int64_t moment, read; /* the moment being unwound, and the last after which the maps were read */
  struct binary *generated;
  const struct binary *machine; /* a virtual one, whose frames Lua follows; or NULL */
};

/* Makes it ready for the snapshots of one moment. Returns false if their program is gone, and was
 * never seen. */
bool space_prepare(struct space *space, const struct task *task, uint64_t program, int64_t moment);
void space_close(struct space *space);

/* Returns NULL unless the address is in code. If the caller is `sure` that it is, an unknown
 * address has the maps read again. */
struct site *space_site(struct space *space, struct sites *sites, uint64_t address, bool is_return,
                        bool sure);
