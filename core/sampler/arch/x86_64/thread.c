#include "../../arch.h"

#ifdef __x86_64__

#include <sys/ptrace.h>
#include <sys/user.h>

enum { CODE_SEGMENT_64 = 0x33, SYSTEM_CALL_SIZE = 2 };

bool arch_read(pid_t tid, struct registers *registers, struct system_call *call) {
  struct user_regs_struct r;
  if (ptrace(PTRACE_GETREGS, tid, 0, &r)) return false;
  *registers =
      (struct registers){.values = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                                    r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip},
                         .known = r.cs == CODE_SEGMENT_64 ? REGISTER_BIT(REGISTERS) - 1 : 0};
  *call = (struct system_call){.number = (int)r.orig_rax < 0 ? NO_CALL : (int)r.orig_rax,
                               .result = r.cs == CODE_SEGMENT_64 ? (long)r.rax : (int)r.rax,
                               .arguments = {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9},
                               .is_unreadable = r.rcx != r.rip}; /* SYSCALL sets rcx */
  return true;
}

void arch_write_call(pid_t tid, const struct system_call *call, uint64_t pc) {
  struct user_regs_struct r;
  if (ptrace(PTRACE_GETREGS, tid, 0, &r)) return;
  r.orig_rax = call->number;
  r.rax = call->result;
  r.rdi = call->arguments[0];
  r.rsi = call->arguments[1];
  r.rdx = call->arguments[2];
  r.r10 = call->arguments[3];
  r.r8 = call->arguments[4];
  r.r9 = call->arguments[5];
  r.rip = pc;
  ptrace(PTRACE_SETREGS, tid, 0, &r);
}

void arch_repeat_call(pid_t tid, const struct system_call *call, uint64_t pc) {
  struct system_call again = *call;
  again.result = call->number; /* one register holds both */
  arch_write_call(tid, &again, pc - SYSTEM_CALL_SIZE);
}

void arch_write_result(pid_t tid, long result) {
  ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax), result);
}

long arch_last_call(const struct registers *registers, long by_code) {
  enum { RCX = 2 }; /* in which SYSCALL leaves its return address */
  if (registers->values[RCX] != registers->values[REGISTER_PC]) return NO_CALL;
  return by_code >= 0 ? by_code : SOME_CALL;
}

void arch_from_perf(const uint64_t values[REGISTERS], struct registers *registers) {
  static const int dwarf_numbers[REGISTERS] = {0, 3, 2,  1,  4,  5,  6,  7, 16,
                                               8, 9, 10, 11, 12, 13, 14, 15};
  for (int i = 0; i < REGISTERS; i++) registers_set(registers, dwarf_numbers[i], values[i]);
}

uint64_t arch_plain_address(uint64_t address) { return address; }

#endif
