/* What the constructed programs share: their arguments, their work, and their own clocks.
 *
 * Each is run as PROGRAM KIND COUNT STRENGTH [SECONDS]. It does a fixed amount of work, about
 * SECONDS of it (default 0.45), with COUNT workers. STRENGTH is the percent of that work which has
 * the trouble that KIND names; the rest is spread evenly. */
#ifndef CAUSES_WORK_H
#define CAUSES_WORK_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MAX_WORKERS = 256, STEPS = 50 };

struct kind {
  const char *name;
  void (*run)(void);
};

extern int workers;
extern double even_seconds, troubled_seconds;

/* Reads the arguments and runs the kind that they name. The list ends with a NULL name. */
void run_kind(const struct kind *kinds, int argc, char **argv);

void require(int ok, const char *what);
double now(void);

/* The part of a loop that falls to one of equal blocks, when item i costs i squared. */
double skewed_part(int block, int blocks);

void start_clocks(void);
void count_as_work(double began, uint64_t result);

/* Prints what `threads` threads have spent since start_clocks: "lost" is the seconds outside their
 * work, and "off-cpu" the seconds on no CPU. The benchmark takes the true shares from these. */
void print_clocks(int threads);

#ifdef __cplusplus
}
#endif

#define ROUNDS_A_SECOND 4.1e8

/* Arithmetic that touches no memory. A macro, so that the time belongs to the function that uses
 * it; the line number keeps the compiler from merging those functions. */
#define COMPUTE(seconds, value)                                            \
  for (long left = (long)((seconds)*ROUNDS_A_SECOND); left > 0; left--) {  \
    (value) = ((value) ^ ((value) >> 7)) * 0x9e3779b97f4a7c15U + __LINE__; \
  }

#define WORK(seconds)                 \
  do {                                \
    double began = now();             \
    uint64_t value = (uint64_t)began; \
    COMPUTE(seconds, value)           \
    count_as_work(began, value);      \
  } while (0)

#endif
