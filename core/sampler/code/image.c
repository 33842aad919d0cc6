#include "image.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "../arch.h"
#include "../remote.h"

enum { MOST_SEGMENTS = 64, MOST_TAGS = 128, LARGEST = 256 << 20 };
enum { NO_SECTION, SYMBOLS, NAMES, SECTIONS };

/* Section headers are not loaded, so these two are made from the dynamic segment. Its tables lie
 * in the file's first segment, and the symbols end where the next table begins. */
static void image_describe(pid_t tid, uint64_t base, uint64_t shift, const Elf64_Phdr *dynamic,
                           Elf64_Shdr sections[SECTIONS]) {
  Elf64_Dyn tags[MOST_TAGS];
  size_t count = dynamic->p_filesz < sizeof tags ? dynamic->p_filesz / sizeof *tags : MOST_TAGS;
  if (!remote_read_all(tid, shift + dynamic->p_vaddr, tags, count * sizeof *tags)) return;
  Elf64_Shdr *symbols = &sections[SYMBOLS], *names = &sections[NAMES];
  *symbols = (Elf64_Shdr){.sh_type = SHT_DYNSYM, .sh_link = NAMES, .sh_size = LARGEST};
  names->sh_type = SHT_STRTAB;
  for (size_t i = 0; i < count; i++) {
    uint64_t *value = &tags[i].d_un.d_val;
    if (tags[i].d_tag == DT_STRSZ) names->sh_size = *value;
    *value -= *value >= base ? base : base - shift; /* glibc has moved some of them */
    if (tags[i].d_tag == DT_SYMTAB) symbols->sh_offset = *value;
    if (tags[i].d_tag == DT_STRTAB) names->sh_offset = *value;
  }
  for (size_t i = 0; i < count; i++) {
    int64_t tag = tags[i].d_tag;
    uint64_t size = tags[i].d_un.d_val - symbols->sh_offset;
    bool is_table = tag == DT_STRTAB || tag == DT_HASH || tag == DT_GNU_HASH || tag == DT_VERSYM;
    if (is_table && size < symbols->sh_size) symbols->sh_size = size - size % sizeof(Elf64_Sym);
  }
}

char *image_read(pid_t tid, uint64_t base, size_t *size) {
  Elf64_Ehdr header;
  Elf64_Phdr segments[MOST_SEGMENTS];
  if (!remote_read_all(tid, base, &header, sizeof header) ||
      memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_phnum > MOST_SEGMENTS ||
      !remote_read_all(tid, base + header.e_phoff, segments, header.e_phnum * sizeof *segments)) {
    return NULL;
  }
  uint64_t end = sizeof header, shift = base;
  for (const Elf64_Phdr *each = segments; each < segments + header.e_phnum; each++) {
    if (each->p_type != PT_LOAD) continue;
    if (each->p_offset > LARGEST || each->p_filesz > LARGEST - each->p_offset) return NULL;
    if (each->p_offset == 0) shift = base - each->p_vaddr;
    if (each->p_offset + each->p_filesz > end) end = each->p_offset + each->p_filesz;
  }
  Elf64_Shdr sections[SECTIONS] = {0};
  header.e_shoff = (end + WORD - 1) / WORD * WORD;
  header.e_shnum = SECTIONS;
  header.e_shstrndx = NAMES;
  char *image = calloc(1, *size = header.e_shoff + sizeof sections);
  for (const Elf64_Phdr *each = segments; image && each < segments + header.e_phnum; each++) {
    if (each->p_type == PT_DYNAMIC) image_describe(tid, base, shift, each, sections);
    if (each->p_type != PT_LOAD || each->p_flags & PF_W) continue;
    if (remote_read_all(tid, shift + each->p_vaddr, image + each->p_offset, each->p_filesz))
      continue;
    free(image);
    return NULL;
  }
  if (image) memcpy(image + header.e_shoff, sections, sizeof sections);
  return image ? memcpy(image, &header, sizeof header) : NULL;
}
