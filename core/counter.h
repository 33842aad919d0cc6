/* The kernel's performance counters. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct counter_event {
  uint32_t type; /* `type` and `config` as in perf_event_open(2) */
  uint64_t config;
  pid_t pid;      /* 0 for this thread, -1 for everything on `cpu` */
  int cpu;        /* -1 for any */
  bool children;  /* count only the programs that `pid` starts from now on */
  bool user_only; /* all that an unprivileged user may count */
};

/* The times tell how long a multiplexed counter was really counting. */
struct counter_reading {
  uint64_t value, time_enabled, time_running;
};

/* Returns a descriptor, or -1 and sets errno. */
int counter_open(const struct counter_event *event);
bool counter_read(int fd, struct counter_reading *reading);
