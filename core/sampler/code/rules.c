#include "rules.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 16 };

struct evaluator {
  const struct registers *registers;
  struct stack *stack;
  uint64_t frame_address, values[DEEPEST];
  int depth;
};

bool stack_read(struct stack *stack, uint64_t address, uint64_t *value) {
  if (address < stack->start || address > UINT64_MAX - WORD) return false;
  if (address + WORD > stack->furthest) stack->furthest = address + WORD;
  if (address + WORD - stack->start > stack->size) return false;
  memcpy(value, stack->bytes + (address - stack->start), WORD);
  return true;
}

static bool rules_push(struct evaluator *evaluator, uint64_t value) {
  if (evaluator->depth == DEEPEST) return false;
  evaluator->values[evaluator->depth++] = value;
  return true;
}

static bool rules_push_register(struct evaluator *evaluator, uint64_t number, uint64_t offset) {
  return registers_have(evaluator->registers, number) &&
         rules_push(evaluator, evaluator->registers->values[number] + offset);
}

static bool rules_combine(uint8_t operation, uint64_t *left, uint64_t right) {
  switch (operation) {
    case DW_OP_plus:
      return *left += right, true;
    case DW_OP_minus:
      return *left -= right, true;
    case DW_OP_mul:
      return *left *= right, true;
    case DW_OP_and:
      return *left &= right, true;
    case DW_OP_shl:
      return *left <<= right & 63, true;
    case DW_OP_ge:
      return *left = (int64_t)*left >= (int64_t)right, true;
    default:
      return false;
  }
}

/* Knows what compilers and linkers use: for the PLT, signal frames and realigned stacks. */
static bool rules_step(struct evaluator *evaluator, const Dwarf_Op *op) {
  uint8_t atom = op->atom;
  if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) return rules_push(evaluator, atom - DW_OP_lit0);
  if (atom >= DW_OP_const1u && atom <= DW_OP_consts) return rules_push(evaluator, op->number);
  if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
    return rules_push_register(evaluator, atom - DW_OP_breg0, op->number);
  }
  if (atom == DW_OP_bregx) return rules_push_register(evaluator, op->number, op->number2);
  if (atom == DW_OP_regx) return rules_push_register(evaluator, op->number, 0);
  if (atom == DW_OP_call_frame_cfa) return rules_push(evaluator, evaluator->frame_address);
  if (evaluator->depth == 0) return false;
  uint64_t *top = &evaluator->values[evaluator->depth - 1];
  if (atom == DW_OP_stack_value) return true;
  if (atom == DW_OP_deref) return stack_read(evaluator->stack, *top, top);
  if (atom == DW_OP_plus_uconst) return rules_combine(DW_OP_plus, top, op->number);
  return --evaluator->depth > 0 && rules_combine(atom, top - 1, *top);
}

static bool rules_evaluate(struct evaluator *evaluator, const Dwarf_Op *ops, size_t count,
                           uint64_t *value) {
  evaluator->depth = 0;
  for (size_t i = 0; i < count; i++) {
    if (!rules_step(evaluator, &ops[i])) return false;
  }
  if (evaluator->depth > 0) *value = evaluator->values[evaluator->depth - 1];
  return evaluator->depth > 0;
}

static void rules_save(struct rules *rules, int number, int64_t slot) {
  rules->saved |= REGISTER_BIT(number);
  rules->slots[number] = (int32_t)slot;
}

/* Returns whether the short form holds the register's rule. */
static bool rules_read_register(struct rules *rules, Dwarf_Frame *frame, int number) {
  Dwarf_Op space[3], *ops;
  size_t count;
  if (dwarf_frame_register(frame, number, space, &ops, &count)) return true;
  if (count == 0) { /* libdw's defaults do not follow the ABI */
    bool is_link = ARCH_HAS_LINK_REGISTER && number == REGISTER_RETURN && !ops; /* "same value" */
    if (is_link || CALLEE_SAVED & REGISTER_BIT(number)) rules->kept |= REGISTER_BIT(number);
    if (number == REGISTER_RETURN) rules->is_outermost = !is_link;
    return true;
  }
  if (number == REGISTER_STACK && ops[0].atom == DW_OP_call_frame_cfa && count == 2 &&
      ops[1].atom == DW_OP_stack_value) {
    return true;
  }
  bool has_offset = count == 2 && ops[1].atom == DW_OP_plus_uconst;
  int64_t slot = has_offset ? (int64_t)ops[1].number : 0;
  if (ops[0].atom != DW_OP_call_frame_cfa || count != 1U + has_offset || (int32_t)slot != slot) {
    return false;
  }
  rules_save(rules, number, slot);
  return true;
}

struct rules *rules_read(Dwarf_Frame *frame) {
  Dwarf_Op *ops;
  size_t count;
  struct rules *rules = frame ? calloc(1, sizeof *rules) : NULL;
  if (!rules || dwarf_frame_info(frame, NULL, NULL, &rules->is_signal) != REGISTER_RETURN ||
      dwarf_frame_cfa(frame, &ops, &count) || count == 0) {
    free(rules);
    free(frame);
    return NULL;
  }
  bool is_short = count == 1 && ops->atom == DW_OP_bregx && ops->number < REGISTERS;
  rules->base = is_short ? (int)ops->number : -1;
  rules->offset = (int32_t)ops->number2;
  for (int number = 0; number < REGISTERS; number++) {
    is_short &= rules_read_register(rules, frame, number);
  }
  if (is_short) free(frame);
  rules->frame = is_short ? NULL : frame;
  return rules;
}

static void rules_place(struct rules *rules, int number, int64_t slot) {
  if (slot == SLOT_KEPT) rules->kept |= REGISTER_BIT(number);
  if (slot > SLOT_LOST) rules_save(rules, number, slot - rules->offset);
}

struct rules *rules_of_frame(struct frame frame) {
  struct rules *rules = malloc(sizeof *rules);
  if (!rules) return NULL;
  *rules = (struct rules){.base = REGISTER_STACK, .offset = (int32_t)frame.height};
  rules_place(rules, REGISTER_RETURN, frame.return_slot);
  rules_place(rules, REGISTER_FRAME, frame.frame_slot);
  return rules;
}

struct rules *rules_of_signal(int context) {
  struct rules *rules = malloc(sizeof *rules);
  if (!rules) return NULL;
  *rules = (struct rules){.base = REGISTER_STACK, .offset = context, .is_signal = true};
  for (int number = 0; number < REGISTERS; number++) rules_save(rules, number, number * WORD);
  return rules;
}

void rules_free(struct rules *rules) {
  if (rules) free(rules->frame);
  free(rules);
}

static bool rules_find(const struct rules *rules, struct evaluator *evaluator, int number,
                       uint64_t *value) {
  if (rules->kept >> number & 1) {
    *value = evaluator->registers->values[number];
    return registers_have(evaluator->registers, number);
  }
  if (rules->saved >> number & 1) {
    return stack_read(evaluator->stack, evaluator->frame_address + rules->slots[number], value);
  }
  Dwarf_Op space[3], *ops;
  size_t count;
  if (!rules->frame || dwarf_frame_register(rules->frame, number, space, &ops, &count) ||
      !rules_evaluate(evaluator, ops, count, value)) {
    return false;
  }
  uint8_t last = ops[count - 1].atom;
  return last == DW_OP_stack_value || last == DW_OP_regx ||
         stack_read(evaluator->stack, *value, value);
}

bool rules_apply(const struct rules *rules, struct stack *stack, struct registers *registers) {
  struct evaluator evaluator = {.registers = registers, .stack = stack};
  Dwarf_Op *ops;
  size_t count;
  if (rules->base >= 0) {
    if (!registers_have(registers, rules->base)) return false;
    evaluator.frame_address = registers->values[rules->base] + rules->offset;
  } else if (dwarf_frame_cfa(rules->frame, &ops, &count) ||
             !rules_evaluate(&evaluator, ops, count, &evaluator.frame_address)) {
    return false;
  }
  struct registers caller = {0};
  registers_set(&caller, REGISTER_STACK, evaluator.frame_address);
  for (int number = 0; number < REGISTERS; number++) {
    uint64_t value;
    if (rules_find(rules, &evaluator, number, &value)) registers_set(&caller, number, value);
  }
  if (!registers_have(&caller, REGISTER_PC) && registers_have(&caller, REGISTER_RETURN)) {
    registers_set(&caller, REGISTER_PC, arch_plain_address(caller.values[REGISTER_RETURN]));
    caller.known &= ~REGISTER_BIT(REGISTER_RETURN); /* the call has overwritten the caller's own */
  }
  *registers = caller;
  return registers_have(registers, REGISTER_PC);
}
