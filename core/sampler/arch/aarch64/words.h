/* Every instruction is a word of four bytes, whose kind a mask shows. */
#pragma once

#include <string.h>

#include "../../arch.h"

enum { INSTRUCTION = 4, CALL_REGISTER = 8 };

#define SVC 0xd4000001U

static inline uint32_t word_in(const uint8_t *bytes) {
  uint32_t word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

/* Returns the instruction `index` words from the code's address, or the invalid 0 beyond its
 * reach. */
static inline uint32_t word_at(const struct code *code, int index) {
  size_t at = CODE_REACH + (ptrdiff_t)index * INSTRUCTION;
  return at < sizeof code->bytes ? word_in(code->bytes + at) : 0;
}

static inline bool word_is(uint32_t word, uint32_t mask, uint32_t kind) {
  return (word & mask) == kind;
}

static inline int32_t word_field(uint32_t word, int lowest, int bits) {
  return (int32_t)(word >> lowest & ((1U << bits) - 1));
}

static inline int32_t word_signed(uint32_t word, int lowest, int bits) {
  return word_field(word, lowest, bits) - 2 * (word_field(word, lowest, bits) & 1 << (bits - 1));
}

/* The usual places of registers: the one that is set, loaded or stored, and the two operands. */
static inline int word_target(uint32_t word) { return word_field(word, 0, 5); }
static inline int word_base(uint32_t word) { return word_field(word, 5, 5); }
static inline int word_other(uint32_t word) { return word_field(word, 16, 5); }

static inline bool word_is_computed_call(uint32_t word) {
  return word_is(word, 0xfffffc1f, 0xd63f0000) /* blr */ ||
         word_is(word, 0xfefff800, 0xd63f0800) /* blraa */;
}

/* Returns where an instruction goes next, as far as its own bits tell. */
static inline struct step word_flow(uint32_t word) {
  struct step step = {.flow = FLOW_BRANCHES, .size = INSTRUCTION};
  int32_t distance = 1;
  if (word_is(word, 0x7c000000, 0x14000000)) { /* b, bl */
    step.flow = word >> 31 ? FLOW_CALLS : FLOW_JUMPS;
    distance = word_signed(word, 0, 26);
  } else if (word_is(word, 0xff000000, 0x54000000) || word_is(word, 0x7e000000, 0x34000000)) {
    distance = word_signed(word, 5, 19);              /* b.cond, cbz */
  } else if (word_is(word, 0x7e000000, 0x36000000)) { /* tbz */
    distance = word_signed(word, 5, 14);
  } else {
    step.flow = FLOW_ON;
  }
  step.jump = (distance - 1) * INSTRUCTION;
  return step;
}
