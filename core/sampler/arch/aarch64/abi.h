/* The numbers of aarch64. */
#pragma once

#define ARCH_SUPPORTED true
#define ARCH_MACHINE EM_AARCH64
#define ARCH_JUMP_SLOT R_AARCH64_JUMP_SLOT
#define ARCH_DATA_SLOT R_AARCH64_GLOB_DAT

enum { REGISTER_FRAME = 29, REGISTER_STACK = 31, REGISTERS = 33 };
enum { REGISTER_PC = 32, REGISTER_RETURN = 30 };
#define CALLEE_SAVED UINT64_C(0x3ff80000)
#define ARCH_PERF_REGISTERS UINT64_C(0x1ffffffff)

enum { RED_ZONE = 0, INSTRUCTION_ALIGNMENT = 4 };

/* The oldest supported headers lack these calls. */
enum { CALL_STATX = 291, CALL_IO_PGETEVENTS = 292 };
