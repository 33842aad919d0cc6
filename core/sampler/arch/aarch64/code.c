#include "words.h"

#ifdef __aarch64__

#include <signal.h>
#include <sys/syscall.h>

/* The number that a `mov` has put into x8 on the straight way to a call, or SOME_CALL. */
static long code_call_number(const struct code *code, int call) {
  enum { FURTHEST = 8 };
  for (int index = call - 1; index >= call - FURTHEST; index--) {
    uint32_t word = word_at(code, index);
    if (word_is(word, 0x7fe0001f, 0x52800000 | CALL_REGISTER)) return word_field(word, 5, 16);
    bool moves = word_is(word, 0x1c000000, 0x10000000) || word_is(word, 0x0e000000, 0x0a000000);
    if (!moves || word_target(word) == CALL_REGISTER) break;
  }
  return SOME_CALL;
}

long arch_system_call_before(const struct code *code) {
  return word_at(code, -1) == SVC ? code_call_number(code, -1) : NO_CALL;
}

struct jump arch_call_before(const struct code *code) {
  struct step step = word_flow(word_at(code, -1));
  if (step.flow == FLOW_CALLS) return (struct jump){JUMP_DIRECT, code->address + step.jump};
  return (struct jump){word_is_computed_call(word_at(code, -1)) ? JUMP_COMPUTED : JUMP_NONE, 0};
}

/* `adrp x16` and `ldr x17, [x16]`, which are the linker's registers. */
struct jump arch_stub_at(const struct code *code) {
  enum { PAGE = 4096 };                       /* of adrp, whatever the kernel's is */
  int first = word_at(code, 0) == 0xd503245f; /* bti c */
  uint32_t page = word_at(code, first), load = word_at(code, first + 1);
  if (!word_is(page, 0x9f00001f, 0x90000010) || !word_is(load, 0xffc003ff, 0xf9400211)) {
    return (struct jump){JUMP_NONE, 0};
  }
  int64_t pages = 4 * word_signed(page, 5, 19) + word_field(page, 29, 2);
  uint64_t own = (code->address + first * INSTRUCTION) & -PAGE;
  return (struct jump){JUMP_BY_SLOT, own + pages * PAGE + word_field(load, 10, 12) * WORD};
}

/* The kernel's frame begins with the signal's details. */
int arch_signal_context(const struct code *code) {
  int call = word_at(code, 0) != SVC;
  bool returns = word_at(code, call) == SVC && code_call_number(code, call) == SYS_rt_sigreturn;
  return returns ? sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs) : 0;
}

/* Arm hardly needs this: a function that waits is a leaf, or has saved its caller's frame
 * pointer. */
struct locals arch_locals(const uint8_t *function, size_t size) {
  return (void)function, (void)size, (struct locals){0, LOCALS_UNBOUNDED};
}

/* Go saves the return address at the stack pointer, and the frame pointer just below it. */
struct frame arch_go_frame(int32_t size) {
  return size ? (struct frame){size, 0, -WORD} : (struct frame){0, SLOT_KEPT, SLOT_KEPT};
}

#endif
