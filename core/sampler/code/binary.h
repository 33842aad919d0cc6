/* An executable or a library, shared by all processes that map it. Addresses are the file's own,
 * as addr2line takes them. The file is read and never mapped, since it may shrink at any time. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>
#include <sys/stat.h>

#include "../arch.h"

struct binary {
  struct binary *next;
  char *path; /* or "[vdso]", "[jit]" */
  pid_t pid;  /* of generated code */
  int fd;     /* -1 if there is no file, or it could not be had */
  struct stat file;
  char *memory; /* the vDSO, or a file that is gone */
  Elf *elf;
  GElf_Phdr *segments;
  size_t segment_count;
  Dwarf_CFI *cfi;
  int32_t (*index)[2]; /* of .eh_frame_hdr: each function's start, from `index_base` */
  size_t index_count;
  uint64_t index_base;
  struct golang *go; /* NULL unless Go built it; site.c owns it */

  /* Loaded on first use. */
  bool sought_debug_file, sought_dwarf;
  int debug_fd;
  Elf *debug_elf;
  Dwarf *dwarf;
};

struct binary *binary_open(const char *path, int fd); /* takes `fd`, which may be -1 */
struct binary *binary_open_memory(const char *path, char *memory, size_t size); /* likewise */
struct binary *binary_open_vdso(void);
void binary_close(struct binary *binary);
int binary_open_file(const char *path, struct stat *file); /* only a regular file */
bool binary_is_unchanged(const struct binary *binary);

bool binary_address(const struct binary *binary, uint64_t offset, uint64_t *address);
size_t binary_read(const struct binary *binary, uint64_t address, void *buffer, size_t size);
void binary_read_code(const struct binary *binary, uint64_t address, struct code *code);

Dwarf_Frame *binary_frame(struct binary *binary, uint64_t address); /* the caller frees it */

/* The function around an address, by the unwinding tables. `end` may lie past its end. */
bool binary_function(const struct binary *binary, uint64_t address, uint64_t *start, uint64_t *end);

/* Looks under a process's root folder. That may be a container's, which is gone once the process
 * ends. */
Elf *binary_seek_debug_file(struct binary *binary, const char *root);
Elf *binary_debug_file(struct binary *binary);
Dwarf *binary_dwarf(struct binary *binary);
Elf_Scn *binary_section(Elf *elf, const char *name);
