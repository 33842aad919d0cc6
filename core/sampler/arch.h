/* All that the sampler knows of the processor: its registers, its system calls, and a few
 * instructions. Only x86-64 is written. Elsewhere, threads have a state but no stack. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __x86_64__
#define ARCH_SUPPORTED true
#else
#define ARCH_SUPPORTED false
#endif

/* As DWARF numbers them. */
enum { REGISTER_FRAME = 6, REGISTER_STACK = 7, REGISTER_PC = 16, REGISTERS = 17 };
enum { CALLEE_SAVED = 1 << 3 | 1 << 6 | 0xf << 12, WORD = 8, STACK_ALIGNMENT = 16, RED_ZONE = 128 };

struct registers {
  uint64_t values[REGISTERS];
  uint32_t known; /* a bit for each */
};

static inline bool registers_have(const struct registers *registers, uint64_t number) {
  return number < REGISTERS && (registers->known >> number & 1);
}

static inline void registers_set(struct registers *registers, int number, uint64_t value) {
  registers->values[number] = value;
  registers->known |= 1U << number;
}

/* The system call from which a stopped thread is returning. */
struct system_call {
  long number; /* -1 for none */
  long result;
  uint64_t arguments[6];
  bool foreign; /* of 32-bit code, which has other numbers */
};

/* Each takes a thread in a ptrace stop. */
bool arch_read(pid_t tid, struct registers *registers, struct system_call *call);
void arch_write_call(pid_t tid, const struct system_call *call, uint64_t pc);
void arch_write_result(pid_t tid, long result);

/* Has the thread make a call with the instruction before `pc`, from which it was returning. */
void arch_repeat_call(pid_t tid, const struct system_call *call, uint64_t pc);

/* Whether a thread with these registers is in a system call, or has only just left it. */
bool arch_is_after_call(const struct registers *registers);

/* The registers to ask of a perf event, and how to read them from its sample. */
#define ARCH_PERF_REGISTERS UINT64_C(0xff01ff)
void arch_from_perf(const uint64_t values[REGISTERS], struct registers *registers);

const char *arch_call_name(long number); /* NULL if it is not listed */

/* The instructions around an address, which is that of `bytes[CODE_REACH]`. */
enum { CODE_REACH = 48 };
struct code {
  uint64_t address;
  uint8_t bytes[2 * CODE_REACH];
};

struct jump {
  enum { JUMP_NONE, JUMP_DIRECT, JUMP_BY_SLOT, JUMP_COMPUTED } kind;
  uint64_t target; /* or the slot that holds it */
};

/* The number of the system call that returns to this address, if the code says it; else -1. */
long arch_system_call_before(const struct code *code);

struct jump arch_call_before(const struct code *code);
struct jump arch_stub_at(const struct code *code); /* an entry of the PLT */

/* What a function with a frame pointer has put on the stack, beside the registers that it saves. */
struct locals {
  uint32_t size;
  enum { LOCALS_FIXED, LOCALS_ALIGNED, LOCALS_UNBOUNDED } kind;
};

struct locals arch_locals(const uint8_t *function, size_t size);
