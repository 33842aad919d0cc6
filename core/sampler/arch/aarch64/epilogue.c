#include "words.h"

#ifdef __aarch64__

/* Notes a load or store of the return address or the frame pointer. Loading what this way has
 * stored gives the original value back. A store of the return address after a call means that the
 * way has run into the next function. */
static bool epilogue_move(struct way *way, int number, bool loads, int64_t slot) {
  if (number != REGISTER_RETURN && number != REGISTER_FRAME) return true;
  bool is_return = number == REGISTER_RETURN;
  int64_t *place = is_return ? &way->frame.return_slot : &way->frame.frame_slot;
  if (!loads) {
    way->stored |= 1 << number;
    return !is_return || (!way->calls && *place == SLOT_KEPT);
  }
  *place = way->stored >> number & 1 ? SLOT_KEPT : slot;
  if (is_return) way->calls = 0;
  return true;
}

/* Applies a load or store at the stack pointer, which may also move that pointer before or
 * after. */
static bool epilogue_access(struct way *way, uint32_t word) {
  enum { AFTER = 1, BEFORE = 3 };
  bool is_pair = word_is(word, 0x3a000000, 0x28000000), is_vector = word_field(word, 26, 1);
  bool has_words = !is_vector && word_field(word, 30, 2) == (is_pair ? 2 : 3);
  int mode = 0, offset = 0;
  if (is_pair) {
    mode = word_field(word, 23, 2);
    offset = word_signed(word, 15, 7) * (4 << (is_vector ? word >> 30 : word >> 31));
  } else if (word_is(word, 0x3b200000, 0x38000000)) {
    mode = word_field(word, 10, 2);
    offset = word_signed(word, 12, 9);
  } else if (word_is(word, 0x3b000000, 0x39000000)) {
    offset = word_field(word, 10, 12) * WORD;
  } else {
    return true;
  }
  int64_t slot = way->frame.height + (mode == AFTER ? 0 : offset);
  if (mode == AFTER || mode == BEFORE) way->frame.height += offset;
  bool loads = word_field(word, 22, 1);
  return !has_words ||
         (epilogue_move(way, word_target(word), loads, slot) &&
          (!is_pair || epilogue_move(way, word_field(word, 10, 5), loads, slot + WORD)));
}

/* Returns false if it loses track of the stack. Only adding or subtracting a constant is known. */
static bool epilogue_apply(struct way *way, uint32_t word) {
  bool is_at_stack = word_base(word) == REGISTER_STACK;
  if (word_is(word, 0x0a000000, 0x08000000)) return !is_at_stack || epilogue_access(way, word);
  if (word_target(word) != REGISTER_STACK) return true;
  if (word_is(word, 0xbf800000, 0x91000000)) { /* add, sub */
    int64_t constant = (int64_t)word_field(word, 10, 12) << 12 * word_field(word, 22, 1);
    way->frame.height += word_field(word, 30, 1) ? -constant : constant;
    return is_at_stack;
  }
  return !word_is(word, 0xbfe00000, 0x8b200000) /* add or sub a register */ &&
         !word_is(word, 0xff800000, 0x92000000) /* and */ &&
         !word_is(word, 0xffa0f800, 0x04205000) /* addvl */;
}

/* A jump by x16 or x17 is a tail call, as in the PLT. */
static bool epilogue_leaves(uint32_t word) {
  return word == 0xd65f03c0 /* ret */ || word_is(word, 0xfffffbff, 0xd65f0bff) /* retaa */ ||
         word_is(word, 0xffffffdf, 0xd61f0200) /* br */;
}

/* `calls` says that the link register no longer has the return address. */
struct step arch_follow(const uint8_t *instruction, struct way *way) {
  uint32_t word = word_in(instruction);
  struct step step = word_flow(word);
  if (step.flow == FLOW_CALLS || word_is_computed_call(word)) {
    way->calls = 1;
    step.flow = FLOW_ON;
  } else if (epilogue_leaves(word)) {
    int64_t height = way->frame.height;
    bool is_sound = !way->calls && height >= 0 && height % STACK_ALIGNMENT == 0;
    step.flow = is_sound ? FLOW_RETURNS : FLOW_ENDS;
  } else if (word_is(word, 0xfe000000, 0xd6000000) /* another computed jump */ ||
             word_is(word, 0xffe0001f, 0xd4200000) /* brk */ || word >> 16 == 0 /* udf */ ||
             !epilogue_apply(way, word)) {
    step.flow = FLOW_ENDS;
  }
  return step;
}

#endif
