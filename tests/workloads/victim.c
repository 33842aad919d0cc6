/* victim triad|arithmetic SECONDS: works for that long, and prints its steps a second of CPU time.
 * The triad is STREAM's, on 3 x 128 MiB; the arithmetic stays in registers. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LENGTH = 16 << 20, STEP = 1 << 16, CHAINS = 8 };

static double a[LENGTH], b[LENGTH], c[LENGTH];
static volatile uint64_t kept;

static double cpu_time(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void triad(long step) {
  long first = step * STEP % LENGTH;
  for (long i = 0; i < STEP; i++) a[first + i] = b[first + i] + 3 * c[first + i];
  kept = (uint64_t)a[kept % LENGTH];
}

static void arithmetic(long step) {
  uint64_t chains[CHAINS];
  for (int i = 0; i < CHAINS; i++) chains[i] = step + i;
  for (int round = 0; round < STEP; round++) {
#pragma GCC unroll 8
    for (int i = 0; i < CHAINS; i++) chains[i] = (chains[i] ^ chains[i] >> 3) * 5 + round;
  }
  for (int i = 0; i < CHAINS; i++) kept += chains[i];
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fputs("usage: victim triad|arithmetic SECONDS\n", stderr);
    return 2;
  }
  void (*work)(long step) = strcmp(argv[1], "triad") == 0 ? triad : arithmetic;
  for (int i = 0; work == triad && i < LENGTH; i++) a[i] = b[i] = c[i] = i;
  puts("ready");
  fflush(stdout);
  long steps = 0;
  double began = cpu_time(), end = began + strtod(argv[2], NULL);
  while (cpu_time() < end) work(steps++);
  printf("%f\n", (double)steps / (cpu_time() - began));
  return 0;
}
