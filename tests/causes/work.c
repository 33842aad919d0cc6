#include "work.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int workers;
double even_seconds, troubled_seconds;

static double started, cpu_at_start;
static _Alignas(128) atomic_llong work_nanoseconds;
static _Thread_local volatile uint64_t kept_result;

static double read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

double now(void) { return read_clock(CLOCK_MONOTONIC); }

void require(int ok, const char *what) {
  if (ok) return;
  perror(what);
  exit(1);
}

double skewed_part(int block, int blocks) {
  double from = (double)block / blocks, to = (double)(block + 1) / blocks;
  return to * to * to - from * from * from;
}

void start_clocks(void) {
  started = now();
  cpu_at_start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

void count_as_work(double began, uint64_t result) {
  kept_result = result;
  work_nanoseconds += (long long)((now() - began) * 1e9);
}

void print_clocks(int threads) {
  double spent = threads * (now() - started);
  double on_cpu = read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_at_start;
  printf("lost %.6f off-cpu %.6f\n", spent - (double)work_nanoseconds / 1e9, spent - on_cpu);
  fflush(stdout);
}

void run_kind(const struct kind *kinds, int argc, char **argv) {
  const struct kind *kind = kinds;
  while (argc > 3 && kind->name && strcmp(kind->name, argv[1]) != 0) kind++;
  workers = argc > 3 ? (int)strtol(argv[2], NULL, 10) : 0;
  if (!kind->name || workers < 1 || workers > MAX_WORKERS) {
    fprintf(stderr, "usage: %s KIND COUNT STRENGTH [SECONDS]\nkinds:", argv[0]);
    for (kind = kinds; kind->name; kind++) fprintf(stderr, " %s", kind->name);
    fputc('\n', stderr);
    exit(2);
  }
  double seconds = argc > 4 ? strtod(argv[4], NULL) : 0.45;
  troubled_seconds = seconds * strtod(argv[3], NULL) / 100;
  even_seconds = seconds - troubled_seconds;
  start_clocks();
  kind->run();
}
