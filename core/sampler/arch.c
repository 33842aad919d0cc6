#include "arch.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

#ifdef __x86_64__

enum { CODE_SEGMENT_64 = 0x33, SYSTEM_CALL_SIZE = 2 };

bool arch_read(pid_t tid, struct registers *registers, struct system_call *call) {
  struct user_regs_struct r;
  if (ptrace(PTRACE_GETREGS, tid, 0, &r)) return false;
  *registers =
      (struct registers){.values = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                                    r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip},
                         .known = r.cs == CODE_SEGMENT_64 ? (1U << REGISTERS) - 1 : 0};
  *call = (struct system_call){.number = (int)r.orig_rax < 0 ? -1 : (int)r.orig_rax,
                               .result = r.cs == CODE_SEGMENT_64 ? (long)r.rax : (int)r.rax,
                               .arguments = {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9},
                               .foreign = r.rcx != r.rip}; /* only SYSCALL sets rcx so */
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

#define N(name) [SYS_##name] = #name
/* clang-format off */
static const char *const CALL_NAMES[] = {
    N(read), N(write), N(open), N(close), N(stat), N(fstat), N(lstat), N(poll), N(lseek), N(mmap),
    N(mprotect), N(munmap), N(brk), N(rt_sigaction), N(rt_sigprocmask), N(ioctl), N(pread64),
    N(pwrite64), N(readv), N(writev), N(access), N(select), N(sched_yield), N(mremap), N(msync),
    N(madvise), N(pause), N(nanosleep), N(getpid), N(getppid), N(sendfile), N(socket), N(connect),
    N(accept), N(sendto), N(recvfrom), N(sendmsg), N(recvmsg), N(clone), N(fork), N(vfork),
    N(execve), N(exit), N(wait4), N(kill), N(semop), N(msgsnd), N(msgrcv), N(fcntl), N(flock),
    N(fsync), N(fdatasync), N(ftruncate), N(rename), N(mkdir), N(unlink), N(readlink),
    N(getrusage), N(times), N(rt_sigtimedwait), N(rt_sigsuspend), N(mlock), N(sync), N(gettid),
    N(futex), N(sched_setaffinity), N(sched_getaffinity), N(io_getevents), N(io_submit),
    N(getdents64), N(restart_syscall), N(semtimedop), N(clock_gettime), N(clock_nanosleep),
    N(exit_group), N(epoll_wait), N(epoll_ctl), N(tgkill), N(mq_timedsend), N(mq_timedreceive),
    N(waitid), N(openat), N(newfstatat), N(unlinkat), N(pselect6), N(ppoll), N(splice),
    N(sync_file_range), N(epoll_pwait), N(fallocate), N(accept4), N(pipe2), N(preadv), N(pwritev),
    N(recvmmsg), N(syncfs), N(sendmmsg), N(process_vm_readv), N(process_vm_writev), N(getrandom),
    N(membarrier), N(copy_file_range), N(preadv2), N(pwritev2), N(vmsplice),
    /* Newer than the oldest headers that must do. */
    [332] = "statx", [426] = "io_uring_enter", [435] = "clone3", [441] = "epoll_pwait2",
    [449] = "futex_waitv",
};
/* clang-format on */

const char *arch_call_name(long number) {
  return (size_t)number < sizeof CALL_NAMES / sizeof *CALL_NAMES ? CALL_NAMES[number] : NULL;
}

#else

bool arch_read(pid_t tid, struct registers *registers, struct system_call *call) {
  return (void)tid, (void)registers, (void)call, false;
}
void arch_write_call(pid_t tid, const struct system_call *call, uint64_t pc) {
  (void)tid, (void)call, (void)pc;
}
void arch_repeat_call(pid_t tid, const struct system_call *call, uint64_t pc) {
  (void)tid, (void)call, (void)pc;
}
void arch_write_result(pid_t tid, long result) { (void)tid, (void)result; }
const char *arch_call_name(long number) { return (void)number, NULL; }

#endif

bool arch_is_after_call(const struct registers *registers) {
  enum { RCX = 2 }; /* in which SYSCALL leaves its return address */
  return registers->values[RCX] == registers->values[REGISTER_PC];
}

void arch_from_perf(const uint64_t values[REGISTERS], struct registers *registers) {
  static const int dwarf_numbers[REGISTERS] = {0, 3, 2,  1,  4,  5,  6,  7, 16,
                                               8, 9, 10, 11, 12, 13, 14, 15};
  for (int i = 0; i < REGISTERS; i++) registers_set(registers, dwarf_numbers[i], values[i]);
}

static int32_t arch_int32(const uint8_t *bytes) {
  int32_t value;
  memcpy(&value, bytes, sizeof value);
  return value;
}

/* `mov $NUMBER,%eax` and `syscall`, with at most a few other moves between them. */
long arch_system_call_before(const struct code *code) {
  enum { MOVE_SIZE = 5, FURTHEST = 16 };
  const uint8_t *call = code->bytes + CODE_REACH - 2;
  if (call[0] != 0x0f || call[1] != 0x05) return -1;
  for (const uint8_t *at = call - MOVE_SIZE; at >= call - MOVE_SIZE - FURTHEST; at--) {
    if (at[0] == 0x0f && at[1] == 0x05) break;
    if (at[0] == 0xb8 && arch_call_name(arch_int32(at + 1))) return arch_int32(at + 1);
  }
  return -1;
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
