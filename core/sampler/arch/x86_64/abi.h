/* The numbers of x86-64. */
#pragma once

#define ARCH_SUPPORTED true
#define ARCH_MACHINE EM_X86_64
#define ARCH_JUMP_SLOT R_X86_64_JUMP_SLOT
#define ARCH_DATA_SLOT R_X86_64_GLOB_DAT

enum { REGISTER_FRAME = 6, REGISTER_STACK = 7, REGISTERS = 17 };
enum { REGISTER_PC = 16, REGISTER_RETURN = REGISTER_PC };
#define CALLEE_SAVED UINT64_C(0xf048)
#define ARCH_PERF_REGISTERS UINT64_C(0xff01ff)

enum { RED_ZONE = 128, INSTRUCTION_ALIGNMENT = 1 };

/* The oldest supported headers lack these calls. */
enum { CALL_STATX = 332, CALL_IO_PGETEVENTS = 333 };
