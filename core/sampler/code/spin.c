/* A loop that only loads, swaps and compares can end only when another thread changes memory,
 * unless it follows pointers. */
#include "spin.h"

enum { LONGEST_LOOP = 12, MOST_REGISTERS = 32 };

/* What one path through a loop has done so far. */
struct lap {
  const struct binary *binary;
  const struct code *code;
  uint32_t origins[MOST_REGISTERS]; /* for each register, those that its value came from */
  uint32_t written;
  bool reads_memory;
  int steps;
};

static void spin_apply(const struct step *step, struct lap *lap) {
  uint32_t origins = 0;
  for (int each = 0; each < MOST_REGISTERS; each++) {
    if (step->sources >> each & 1) origins |= lap->origins[each];
  }
  if (step->targets) lap->origins[__builtin_ctz(step->targets)] = origins;
  lap->written |= step->targets;
  lap->reads_memory |= step->reads_memory;
}

/* A register that goes on to depend on its own earlier value is how a loop follows pointers. */
static bool spin_advances(const struct lap *lap) {
  uint32_t changing = lap->written;
  for (int round = 0; round < MOST_REGISTERS; round++) {
    for (int each = 0; each < MOST_REGISTERS; each++) {
      if (!(lap->origins[each] & changing)) changing &= ~(1U << each);
    }
  }
  return changing != 0;
}

/* The call of a helper counts as the one instruction that the helper is. */
static struct step spin_step(const struct lap *lap, int at) {
  struct step step = arch_poll(lap->code, at);
  if (step.flow != FLOW_CALLS) return step;
  struct code callee;
  binary_read_code(lap->binary, lap->code->address - CODE_REACH + at + step.size + step.jump,
                   &callee);
  return arch_poll_in_helper(&callee);
}

// NOLINTNEXTLINE(misc-no-recursion): at most LONGEST_LOOP deep
static bool spin_returns(int at, struct lap lap) {
  if (at == CODE_REACH && lap.steps) return lap.reads_memory && !spin_advances(&lap);
  if (at < 0 || lap.steps++ == LONGEST_LOOP) return false;
  struct step step = spin_step(&lap, at);
  if (step.flow == FLOW_ENDS) return false;
  spin_apply(&step, &lap);
  if (step.flow == FLOW_BRANCHES && spin_returns(at + step.size, lap)) return true;
  return spin_returns(at + step.size + step.jump, lap);
}

enum spin spin_at(const struct binary *binary, const struct code *code) {
  if (arch_poll_in_helper(code).flow != FLOW_ENDS) return SPIN_IF_CALLER_DOES;
  struct lap lap = {.binary = binary, .code = code};
  for (int each = 0; each < MOST_REGISTERS; each++) lap.origins[each] = 1U << each;
  return arch_pauses(code) || spin_returns(CODE_REACH, lap) ? SPIN_HERE : SPIN_NOT;
}
