/* All that the sampler knows of the processor: its registers, its system calls, and a few
 * instructions. Each folder of arch/ has these for one processor. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#if defined __x86_64__
#include "arch/x86_64/abi.h"
#elif defined __aarch64__
#include "arch/aarch64/abi.h"
#else
#include "arch/other/abi.h"
#endif

enum { WORD = 8, STACK_ALIGNMENT = 16 };

/* Whether a call leaves its return address in a register, and not on the stack. */
#define ARCH_HAS_LINK_REGISTER (REGISTER_RETURN != REGISTER_PC)

#define REGISTER_BIT(number) (UINT64_C(1) << (number))

struct registers {
  uint64_t values[REGISTERS]; /* as DWARF numbers them */
  uint64_t known;             /* a bit for each */
};

static inline bool registers_have(const struct registers *registers, uint64_t number) {
  return number < REGISTERS && (registers->known >> number & 1);
}

static inline void registers_set(struct registers *registers, int number, uint64_t value) {
  registers->values[number] = value;
  registers->known |= REGISTER_BIT(number);
}

/* ---- thread.c: a thread's registers and its system call ---- */

enum { NO_CALL = -1, SOME_CALL = -2 };

/* The oldest supported headers lack these calls. They have the same number on every processor. */
enum { CALL_IO_URING_ENTER = 426, CALL_PIDFD_OPEN = 434, CALL_CLONE3 = 435 };
enum { CALL_PIDFD_GETFD = 438, CALL_EPOLL_PWAIT2 = 441, CALL_FUTEX_WAITV = 449 };

/* With these results the kernel restarts a call. The second becomes EINTR if a signal handler
 * runs. */
enum { ERESTARTSYS = 512, ERESTARTNOHAND = 514 };

/* The system call from which a stopped thread is returning. */
struct system_call {
  long number; /* or NO_CALL */
  long result;
  uint64_t arguments[6];
  bool is_unreadable; /* as in 32-bit code, whose calls have other numbers */
  bool is_forgotten;  /* by the kernel, which would no longer start it again by itself */
};

/* Each takes a thread in a ptrace stop. */
bool arch_read(pid_t tid, struct registers *registers, struct system_call *call);
void arch_write_call(pid_t tid, const struct system_call *call, uint64_t pc);
void arch_write_result(pid_t tid, long result);

/* Makes the thread execute the call instruction before `pc` again, with this call. */
void arch_repeat_call(pid_t tid, const struct system_call *call, uint64_t pc);

/* Returns the call that a running thread is in, or has only just left. `by_code` is the result of
 * `arch_system_call_before` at its program counter. */
long arch_last_call(const struct registers *registers, long by_code);

/* Takes the ARCH_PERF_REGISTERS of a perf event's sample. */
void arch_from_perf(const uint64_t values[REGISTERS], struct registers *registers);

/* A return address without the signature that the processor may have put into it. */
uint64_t arch_plain_address(uint64_t address);

/* ---- names.c ---- */

const char *arch_call_name(long number); /* NULL if it is not listed */

/* ---- code.c: calls and prologues ---- */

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

/* The system call that returns to this address: its number if the code says it, or SOME_CALL. */
long arch_system_call_before(const struct code *code);

struct jump arch_call_before(const struct code *code);
struct jump arch_stub_at(const struct code *code); /* an entry of the PLT */

/* Recognizes the code to which a signal handler returns, where no tables describe it. Returns how
 * far above the stack pointer the interrupted registers lie, or 0 for other code. */
int arch_signal_context(const struct code *code);

/* What a function with a frame pointer has put on the stack, beside the registers that it saves. */
struct locals {
  uint32_t size;
  enum { LOCALS_FIXED, LOCALS_ALIGNED, LOCALS_UNBOUNDED } kind;
};

struct locals arch_locals(const uint8_t *function, size_t size);

/* Where a function has its caller's registers, in bytes from its stack pointer. */
enum { SLOT_KEPT = INT32_MIN, SLOT_LOST }; /* still in its register, or nowhere that is known */
struct frame {
  int64_t height; /* of the caller's stack pointer */
  int64_t return_slot, frame_slot;
};

/* Returns the frame of a Go function that has put `size` bytes on the stack. */
struct frame arch_go_frame(int32_t size);

/* ---- epilogue.c and spin.c: one instruction at a time ---- */

enum { LONGEST_INSTRUCTION = 32 }; /* the most bytes that a decoder reads, even of data */

struct step {
  enum { FLOW_ENDS, FLOW_ON, FLOW_BRANCHES, FLOW_JUMPS, FLOW_CALLS, FLOW_RETURNS } flow;
  int size;
  int32_t jump;              /* from its end */
  uint32_t targets, sources; /* a bit for each register that it sets, and that goes into those */
  bool reads_memory;
};

/* One path through the code towards a return, and what it has shown so far of the frame in which it
 * began. */
struct way {
  uint64_t address;
  struct frame frame;
  int64_t top; /* the stack from this height up is unchanged */
  int calls;   /* a bit for each alignment of the stack at which it made a call */
  int stored;  /* a bit for each register that it has itself put on the stack */
};

/* Applies an instruction to a way. It ends where it loses track of the stack. */
struct step arch_follow(const uint8_t *instruction, struct way *way);

/* Decodes the instruction at `bytes[at]` as part of a polling loop. One that does more than load,
 * swap or compare gives FLOW_ENDS. */
struct step arch_poll(const struct code *code, int at);

/* If the address is in a compiler's helper for one atomic instruction, decodes that instruction. */
struct step arch_poll_in_helper(const struct code *code);

/* Whether the address is in a short loop with the processor's hint that it spins. */
bool arch_pauses(const struct code *code);
