#include "binary.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"
enum { MOST_SEGMENTS = 256, LONGEST_BUILD_ID = 64 };

static void binary_start_libelf(void) { elf_version(EV_CURRENT); }

int binary_open_file(const char *path, struct stat *file) {
  if (stat(path, file) || !S_ISREG(file->st_mode)) return -1; /* to open a device may act on it */
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (fd < 0 || (!fstat(fd, file) && S_ISREG(file->st_mode))) return fd;
  close(fd);
  return -1;
}

static void binary_load_index(struct binary *binary, const GElf_Phdr *segment) {
  struct {
    uint8_t version, frame_encoding, count_encoding, table_encoding;
    uint32_t frame, count;
  } header;
  if (binary_read(binary, segment->p_vaddr, &header, sizeof header) != sizeof header) return;
  size_t size = header.count * sizeof *binary->index;
  if (header.count_encoding != DW_EH_PE_udata4 || size == 0 ||
      header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
      size > (size_t)binary->file.st_size || !(binary->index = malloc(size))) {
    return;
  }
  size = binary_read(binary, segment->p_vaddr + sizeof header, binary->index, size);
  binary->index_count = size / sizeof *binary->index;
  binary->index_base = segment->p_vaddr;
}

static void binary_load(struct binary *binary) {
  size_t count;
  if (!binary->elf || gelf_getclass(binary->elf) != ELFCLASS64) return;
  if (elf_getphdrnum(binary->elf, &count) || count == 0 || count > MOST_SEGMENTS) return;
  if (!(binary->segments = calloc(count, sizeof *binary->segments))) return;
  binary->segment_count = count;
  for (size_t i = 0; i < count; i++) gelf_getphdr(binary->elf, (int)i, &binary->segments[i]);
  for (size_t i = 0; i < count && !binary->index; i++) {
    if (binary->segments[i].p_type != PT_GNU_EH_FRAME) continue;
    binary_load_index(binary, &binary->segments[i]);
  }
  binary->cfi = dwarf_getcfi_elf(binary->elf);
}

struct binary *binary_open(const char *path, int fd) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, binary_start_libelf);
  struct binary *binary = calloc(1, sizeof *binary);
  if (!binary || !(binary->path = strdup(path))) {
    if (fd >= 0) close(fd);
    free(binary);
    return NULL;
  }
  binary->fd = fd;
  binary->debug_fd = -1;
  if (fd >= 0 && !fstat(fd, &binary->file)) binary->elf = elf_begin(fd, ELF_C_READ, NULL);
  binary_load(binary);
  return binary;
}

struct binary *binary_open_memory(const char *path, char *memory, size_t size) {
  struct binary *binary = binary_open(path, -1);
  if (!binary) free(memory);
  if (!binary || !memory) return binary;
  binary->memory = memory;
  binary->file.st_size = (off_t)size;
  binary->elf = elf_memory(memory, size);
  binary_load(binary);
  return binary;
}

/* Every 64-bit process has the same vDSO, so ours is copied. Its section headers come last. */
struct binary *binary_open_vdso(void) {
  const Elf64_Ehdr *own =
      (void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
  size_t size = own ? own->e_shoff + (size_t)own->e_shnum * own->e_shentsize : 0;
  char *copy = own ? malloc(size) : NULL;
  return binary_open_memory("[vdso]", copy ? memcpy(copy, own, size) : NULL, size);
}

void binary_close(struct binary *binary) {
  if (binary->cfi) dwarf_cfi_end(binary->cfi);
  dwarf_end(binary->dwarf);
  elf_end(binary->debug_elf);
  elf_end(binary->elf);
  if (binary->debug_fd >= 0) close(binary->debug_fd);
  if (binary->fd >= 0) close(binary->fd);
  free(binary->index);
  free(binary->segments);
  free(binary->memory);
  free(binary->path);
  free(binary);
}

bool binary_is_unchanged(const struct binary *binary) {
  struct stat now;
  if (binary->fd < 0) return true;
  return !fstat(binary->fd, &now) && now.st_size == binary->file.st_size &&
         now.st_mtim.tv_sec == binary->file.st_mtim.tv_sec &&
         now.st_mtim.tv_nsec == binary->file.st_mtim.tv_nsec;
}

bool binary_address(const struct binary *binary, uint64_t offset, uint64_t *address) {
  for (size_t i = 0; i < binary->segment_count; i++) {
    const GElf_Phdr *segment = &binary->segments[i];
    if (segment->p_type != PT_LOAD || offset - segment->p_offset >= segment->p_filesz) continue;
    *address = offset - segment->p_offset + segment->p_vaddr;
    return true;
  }
  return false;
}

/* Fills the part of the buffer that lies in the segment around `within`. */
static size_t binary_read_around(const struct binary *binary, uint64_t within, uint64_t address,
                                 uint8_t *buffer, size_t size) {
  for (size_t i = 0; i < binary->segment_count; i++) {
    const GElf_Phdr *segment = &binary->segments[i];
    if (segment->p_type != PT_LOAD || within - segment->p_vaddr >= segment->p_filesz) continue;
    uint64_t into = within - segment->p_vaddr, before = within - address;
    size_t skipped = before > into ? before - into : 0;
    into -= before - skipped;
    uint64_t offset = segment->p_offset + into, end = binary->file.st_size;
    if (offset >= end) return 0;
    size -= skipped;
    if (size > segment->p_filesz - into) size = segment->p_filesz - into;
    if (size > end - offset) size = end - offset;
    if (binary->memory) memcpy(buffer + skipped, binary->memory + offset, size);
    ssize_t got =
        binary->memory ? (ssize_t)size : pread(binary->fd, buffer + skipped, size, (off_t)offset);
    return got > 0 ? got : 0;
  }
  return 0;
}

size_t binary_read(const struct binary *binary, uint64_t address, void *buffer, size_t size) {
  return binary_read_around(binary, address, address, buffer, size);
}

void binary_read_code(const struct binary *binary, uint64_t address, struct code *code) {
  *code = (struct code){.address = address};
  binary_read_around(binary, address, address - CODE_REACH, code->bytes, sizeof code->bytes);
}

Elf_Scn *binary_section(Elf *elf, const char *name) {
  size_t names;
  if (!elf || elf_getshdrstrndx(elf, &names)) return NULL;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS) continue;
    const char *found = elf_strptr(elf, names, header.sh_name);
    if (found && strcmp(found, name) == 0) return section;
  }
  return NULL;
}

static bool binary_has_debug(Elf *elf, const char *part) {
  char plain[32], compressed[32];
  snprintf(plain, sizeof plain, ".debug_%s", part);
  snprintf(compressed, sizeof compressed, ".zdebug_%s", part);
  return binary_section(elf, plain) || binary_section(elf, compressed);
}

Dwarf_Frame *binary_frame(struct binary *binary, uint64_t address) {
  Dwarf_Frame *frame;
  if (binary->cfi && !dwarf_cfi_addrframe(binary->cfi, address, &frame)) return frame;
  if (!binary_has_debug(binary->elf, "frame") && !binary_has_debug(binary->debug_elf, "frame"))
    return NULL;
  Dwarf_CFI *cfi = binary_dwarf(binary) ? dwarf_getcfi(binary->dwarf) : NULL;
  return cfi && !dwarf_cfi_addrframe(cfi, address, &frame) ? frame : NULL;
}

bool binary_function(const struct binary *binary, uint64_t address, uint64_t *start,
                     uint64_t *end) {
  size_t low = 0, high = binary->index_count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (binary->index_base + binary->index[middle][0] <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  Dwarf_Frame *frame;
  if (low == 0 || !binary->cfi || dwarf_cfi_addrframe(binary->cfi, address, &frame)) return false;
  free(frame);
  *start = binary->index_base + binary->index[low - 1][0];
  *end = low < binary->index_count ? binary->index_base + binary->index[low][0] : UINT64_MAX;
  return true;
}

static bool binary_try_debug_file(struct binary *binary, const char *path, const void *id,
                                  ssize_t size) {
  struct stat file;
  const void *its_id;
  int fd = binary_open_file(path, &file);
  if (fd < 0) return false;
  Elf *elf = file.st_ino == binary->file.st_ino ? NULL : elf_begin(fd, ELF_C_READ, NULL);
  if (elf && dwelf_elf_gnu_build_id(elf, &its_id) == size && memcmp(id, its_id, size) == 0) {
    binary->debug_fd = fd;
    binary->debug_elf = elf;
    return true;
  }
  elf_end(elf);
  close(fd);
  return false;
}

/* Looks where gdb does. libdwfl's own search is not used, as it would also ask servers. */
Elf *binary_seek_debug_file(struct binary *binary, const char *root) {
  if (binary->debug_elf || !binary->elf) return binary->debug_elf;
  const void *id;
  ssize_t size = dwelf_elf_gnu_build_id(binary->elf, &id);
  if (size < 2 || size > LONGEST_BUILD_ID) return NULL;
  char path[2 * PATH_MAX], hex[2 * LONGEST_BUILD_ID + 1];
  for (ssize_t i = 0; i < size; i++) snprintf(hex + 2 * i, 3, "%02x", ((const uint8_t *)id)[i]);
  snprintf(path, sizeof path, "%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug", root, hex, hex + 2);
  if (binary_try_debug_file(binary, path, id, size)) return binary->debug_elf;

  static const char *const places[][2] = {{"", ""}, {"", "/.debug"}, {DEBUG_FOLDER, ""}};
  GElf_Word checksum;
  const char *link = dwelf_elf_gnu_debuglink(binary->elf, &checksum);
  const char *base = strrchr(binary->path, '/');
  for (size_t i = 0; link && base && i < sizeof places / sizeof *places; i++) {
    snprintf(path, sizeof path, "%s%s%.*s%s/%s", root, places[i][0], (int)(base - binary->path),
             binary->path, places[i][1], link);
    if (binary_try_debug_file(binary, path, id, size)) break;
  }
  return binary->debug_elf;
}

Elf *binary_debug_file(struct binary *binary) {
  if (!binary->sought_debug_file) binary_seek_debug_file(binary, "");
  binary->sought_debug_file = true;
  return binary->debug_elf;
}

Dwarf *binary_dwarf(struct binary *binary) {
  if (binary->sought_dwarf) return binary->dwarf;
  binary->sought_dwarf = true;
  Elf *elf = binary_has_debug(binary->elf, "info") ? NULL : binary_debug_file(binary);
  if (!elf) elf = binary->elf;
  return binary->dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
}
