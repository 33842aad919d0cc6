/* Before a thread stops for a signal or for ptrace, Arm's kernel forgets which call it is returning
 * from, and overwrites the first argument with the result. This file recovers both. */
#include "words.h"

#ifdef __aarch64__

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "../../remote.h"

/* The registers, in the layout that ptrace and a signal's frame share. */
struct state {
  uint64_t values[REGISTERS], flags;
};

static size_t thread_get(pid_t tid, long set, void *data, size_t size) {
  struct iovec place = {data, size};
  return ptrace(PTRACE_GETREGSET, tid, set, &place) ? 0 : place.iov_len;
}

static void thread_set(pid_t tid, long set, void *data, size_t size) {
  ptrace(PTRACE_SETREGSET, tid, set, &(struct iovec){data, size});
}

/* The kernel still has the first argument. From Linux 5.3 it tells it for a seccomp stop, so the
 * stop is relabelled as one for a moment. Restoring the call's number instead would make newer
 * kernels overwrite the argument. */
static bool thread_first_argument(pid_t tid, uint64_t *argument) {
  enum { GET_SYSCALL_INFO = 0x420e, OF_SECCOMP = 3 }; /* not in old headers */
  struct {
    uint8_t kind;
    uint64_t pc, pointer, number, first;
  } told = {0};
  siginfo_t own, label = {.si_signo = SIGTRAP, .si_code = SIGTRAP | PTRACE_EVENT_SECCOMP << 8};
  if (ptrace(PTRACE_GETSIGINFO, tid, 0, &own)) return false;
  ptrace(PTRACE_SETSIGINFO, tid, 0, &label);
  ptrace((enum __ptrace_request)GET_SYSCALL_INFO, tid, sizeof told, &told);
  ptrace(PTRACE_SETSIGINFO, tid, 0, &own);
  *argument = told.first;
  return told.kind == OF_SECCOMP;
}

/* A thread that returns from a signal handler has the same registers, but then the signal ended its
 * call. The handler's frame is still below the stack pointer, unless the handler ran on an
 * alternate stack, which the kernel does not reveal. The largest frame may reach into the stack's
 * guard page, so the smallest is tried next. */
static bool thread_left_handler(pid_t tid, const struct state *state) {
  enum { LARGEST_FRAME = 51 /* AT_MINSIGSTKSZ */, SMALLEST_FRAME = 4704 };
  size_t sizes[] = {getauxval(LARGEST_FRAME), SMALLEST_FRAME};
  bool is_read = false, is_there = false;
  for (int i = sizes[0] < sizes[1]; i < 2 && !is_read; i++) {
    char *below = malloc(sizes[i]);
    uint64_t start = state->values[REGISTER_STACK] - sizes[i];
    is_read = below && remote_read_all(tid, start, below, sizes[i]);
    is_there = is_read && memmem(below, sizes[i], state->values, sizeof state->values);
    free(below);
  }
  return is_there;
}

static bool thread_is_new_program(const struct state *state) {
  static const uint64_t cleared[REGISTER_STACK];
  return memcmp(state->values, cleared, sizeof cleared) == 0;
}

/* Takes a call with the registers' arguments, and sets its number if the thread is at one. */
static void thread_recall(pid_t tid, const struct state *state, const struct registers *registers,
                          struct system_call *call) {
  struct code code = {0};
  uint64_t pc = state->values[REGISTER_PC];
  remote_read(tid, pc - CODE_REACH, code.bytes, CODE_REACH + INSTRUCTION);
  int number = (int)arch_last_call(registers, arch_system_call_before(&code));
  if (thread_is_new_program(state)) {
    call->number = SYS_execve;
  } else if (word_at(&code, 0) == SVC) { /* the kernel has set it back, to make it again */
    call->number = (int)state->values[CALL_REGISTER];
    call->result = -ERESTARTSYS;
  } else if (number >= 0 && !thread_left_handler(tid, state)) {
    call->number = number;
    call->is_unreadable = !thread_first_argument(tid, &call->arguments[0]);
  }
}

bool arch_read(pid_t tid, struct registers *registers, struct system_call *call) {
  struct state state;
  int number = NO_CALL;
  size_t size = thread_get(tid, NT_PRSTATUS, &state, sizeof state);
  if (!size || !thread_get(tid, NT_ARM_SYSTEM_CALL, &number, sizeof number)) return false;
  *registers = (struct registers){0};
  *call = (struct system_call){.number = number, .is_forgotten = number == NO_CALL};
  if (size < sizeof state) { /* of 32-bit code, only a failed wait shows */
    call->is_unreadable = true;
    call->result = (int32_t)state.values[0];
    if (call->result == -EINTR) call->number = SYS_restart_syscall;
    return true;
  }
  arch_from_perf(state.values, registers);
  call->result = (long)state.values[0];
  memcpy(call->arguments, state.values, sizeof call->arguments);
  if (call->is_forgotten) thread_recall(tid, &state, registers, call);
  return true;
}

/* The thread counts as in no call afterwards, or the kernel might take x0 for a result. */
static void thread_write(pid_t tid, const struct system_call *call, uint64_t first, uint64_t pc) {
  struct state state;
  if (!thread_get(tid, NT_PRSTATUS, &state, sizeof state)) return;
  memcpy(state.values, call->arguments, sizeof call->arguments);
  state.values[0] = first;
  state.values[CALL_REGISTER] = call->number;
  state.values[REGISTER_PC] = pc;
  thread_set(tid, NT_PRSTATUS, &state, sizeof state);
  thread_set(tid, NT_ARM_SYSTEM_CALL, &(int){NO_CALL}, sizeof(int));
}

void arch_write_call(pid_t tid, const struct system_call *call, uint64_t pc) {
  thread_write(tid, call, call->result, pc);
}

void arch_repeat_call(pid_t tid, const struct system_call *call, uint64_t pc) {
  thread_write(tid, call, call->arguments[0], pc - INSTRUCTION);
}

void arch_write_result(pid_t tid, long result) {
  thread_set(tid, NT_PRSTATUS, &result, sizeof result);
}

/* A thread that has only jumped to the place after a call has some other number in x8. */
long arch_last_call(const struct registers *registers, long by_code) {
  int number = (int)registers->values[CALL_REGISTER];
  return number >= 0 && (by_code == SOME_CALL || by_code == number) ? number : NO_CALL;
}

void arch_from_perf(const uint64_t values[REGISTERS], struct registers *registers) {
  for (int i = 0; i < REGISTERS; i++) registers_set(registers, i, values[i]);
}

/* This is XPACLRI, which does nothing on a processor that signs no pointers. The signature takes
 * the same bits in every process. */
uint64_t arch_plain_address(uint64_t address) {
  register uint64_t link __asm__("x30") = address;
  __asm__("hint #7" : "+r"(link));
  return link;
}

#endif
