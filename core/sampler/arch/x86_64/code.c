#include "../../arch.h"

#ifdef __x86_64__

#include <string.h>

static int32_t arch_int32(const uint8_t *bytes) {
  int32_t value;
  memcpy(&value, bytes, sizeof value);
  return value;
}

/* `mov $NUMBER,%eax` and `syscall`, with at most a few other moves between them. */
long arch_system_call_before(const struct code *code) {
  enum { MOVE_SIZE = 5, FURTHEST = 16 };
  const uint8_t *call = code->bytes + CODE_REACH - 2;
  if (call[0] != 0x0f || call[1] != 0x05) return NO_CALL;
  for (const uint8_t *at = call - MOVE_SIZE; at >= call - MOVE_SIZE - FURTHEST; at--) {
    if (at[0] == 0x0f && at[1] == 0x05) break;
    if (at[0] == 0xb8 && arch_call_name(arch_int32(at + 1))) return arch_int32(at + 1);
  }
  return SOME_CALL;
}

/* The length of `call *OPERAND` at `at`, or 0. */
static int arch_computed_call_size(const uint8_t *at) {
  if (at[0] != 0xff || (at[1] >> 3 & 7) != 2) return 0;
  int mode = at[1] >> 6, base = at[1] & 7;
  if (mode == 3) return 2;
  bool indexed = base == 4;
  if (indexed) base = at[2] & 7;
  return 2 + indexed + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

struct jump arch_call_before(const struct code *code) {
  const uint8_t *end = code->bytes + CODE_REACH;
  uint64_t target = code->address + arch_int32(end - 4);
  if (end[-6] == 0xff && end[-5] == 0x15) return (struct jump){JUMP_BY_SLOT, target};
  if (end[-5] == 0xe8) return (struct jump){JUMP_DIRECT, target};
  for (int size = 2; size <= 7; size++) {
    if (arch_computed_call_size(end - size) == size) return (struct jump){JUMP_COMPUTED, 0};
  }
  return (struct jump){JUMP_NONE, 0};
}

struct jump arch_stub_at(const struct code *code) {
  const uint8_t *start = code->bytes + CODE_REACH, *at = start;
  if (memcmp(at, "\xf3\x0f\x1e\xfa", 4) == 0) at += 4; /* endbr64 */
  if (*at == 0xf2) at++;                               /* bnd */
  if (at[0] != 0xff || at[1] != 0x25) return (struct jump){JUMP_NONE, 0};
  return (struct jump){JUMP_BY_SLOT, code->address + (at + 6 - start) + arch_int32(at + 2)};
}

/* On x86-64 that code is in the C library, which has tables for it. */
int arch_signal_context(const struct code *code) { return (void)code, 0; }

/* Matches bytes and decodes nothing, so a false match may only make the result less certain. */
struct locals arch_locals(const uint8_t *function, size_t size) {
  enum { PROLOGUE = 96, LONGEST = 7, STACK_PROBE = 4096, WIDEST_ALIGNMENT = 64 };
  struct locals locals = {0, LOCALS_FIXED};
  const uint8_t *setup = memmem(function, size, "\x48\x89\xe5", 3); /* mov %rsp,%rbp */
  if (!setup) return (struct locals){0, LOCALS_UNBOUNDED};
  for (const uint8_t *at = setup; at + LONGEST <= function + size; at++) {
    if ((at[0] & 0xfa) != 0x48) continue;
    bool to_stack = !(at[0] & 1) && (at[2] & 0xc7) == 0xc4; /* the operand is %rsp */
    if (!to_stack) continue;
    if (at[1] == 0x29 || at[1] == 0x89) locals.kind = LOCALS_UNBOUNDED; /* sub or mov a register */
    if (at[1] != 0x81 && at[1] != 0x83) continue;
    int64_t constant = at[1] == 0x81 ? arch_int32(at + 3) : (int8_t)at[3];
    if (at[2] == 0xe4 && locals.kind != LOCALS_UNBOUNDED) { /* and */
      locals.kind = constant >= -WIDEST_ALIGNMENT ? LOCALS_ALIGNED : LOCALS_UNBOUNDED;
    }
    int64_t taken = at[2] == 0xec ? constant : at[2] == 0xc4 ? -constant : 0; /* sub, add */
    if (taken > 0 && !locals.size && at < setup + PROLOGUE) {
      locals.size = (uint32_t)taken;
    } else if (taken > WIDEST_ALIGNMENT) {
      locals.kind = LOCALS_UNBOUNDED;
    }
    if (taken == STACK_PROBE) locals.kind = LOCALS_UNBOUNDED;
  }
  return locals;
}

struct frame arch_go_frame(int32_t size) {
  return (struct frame){size + WORD, size, SLOT_LOST};
}

#endif
