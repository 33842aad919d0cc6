#include "symbols.h"

#include <dlfcn.h>
#include <pthread.h>

#include "../../array.h"
#include "packed.h"

/* The demangler recurses, and a symbol may hold anything, so its length is limited. */
enum { LONGEST_MANGLED = 2048 };

struct symbol {
  uint64_t start, size;
  const char *name;
  bool local;
};

/* Of several names for one address, the one that a programmer writes comes last. */
static int symbols_compare(const void *first, const void *second) {
  const struct symbol *a = first, *b = second;
  if (a->start != b->start) return a->start < b->start ? -1 : 1;
  int order = b->local - a->local;
  if (!order) order = (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
  if (!order) order = (int)strcspn(b->name, "@") - (int)strcspn(a->name, "@");
  return order ? order : strcmp(b->name, a->name);
}

static void symbols_add(struct symbol **list, size_t *count, struct symbol symbol) {
  if (symbol.name && *symbol.name && array_grow(list, *count, sizeof symbol)) {
    (*list)[(*count)++] = symbol;
  }
}

/* Assembly may give a label no size. It then reaches to the end of its section, or to the next
 * symbol. Returns 0 unless it is in code. */
static uint64_t symbols_reach(Elf *elf, const GElf_Sym *entry, const char *name) {
  GElf_Shdr header;
  if (!name || *name == '$' || !gelf_getshdr(elf_getscn(elf, entry->st_shndx), &header)) return 0;
  uint64_t into = entry->st_value - header.sh_addr;
  return header.sh_flags & SHF_EXECINSTR && into < header.sh_size ? header.sh_size - into : 0;
}

static void symbols_add_functions(struct symbols *symbols, Elf *elf, Elf_Data *data,
                                  const GElf_Shdr *table) {
  GElf_Sym entry;
  for (int i = 0; gelf_getsym(data, i, &entry); i++) {
    int type = GELF_ST_TYPE(entry.st_info);
    if ((type != STT_FUNC && type != STT_NOTYPE) || entry.st_shndx == SHN_UNDEF) continue;
    struct symbol symbol = {entry.st_value, entry.st_size,
                            elf_strptr(elf, table->sh_link, entry.st_name),
                            GELF_ST_BIND(entry.st_info) == STB_LOCAL};
    if (type == STT_FUNC && symbol.size) {
      symbols_add(&symbols->functions, &symbols->function_count, symbol);
    } else if (table->sh_type == SHT_SYMTAB) { /* the other table lacks the next symbol */
      symbol.size = symbols_reach(elf, &entry, symbol.name);
      if (symbol.size) symbols_add(&symbols->labels, &symbols->label_count, symbol);
    }
  }
}

static void symbols_add_slots(struct symbols *symbols, Elf *elf, Elf_Data *data, size_t link) {
  GElf_Shdr header;
  GElf_Rela slot;
  GElf_Sym entry;
  Elf_Scn *table = elf_getscn(elf, link);
  Elf_Data *entries = table && gelf_getshdr(table, &header) ? elf_getdata(table, NULL) : NULL;
  for (int i = 0; entries && gelf_getrela(data, i, &slot); i++) {
    uint64_t type = GELF_R_TYPE(slot.r_info);
    if (type != ARCH_JUMP_SLOT && type != ARCH_DATA_SLOT) continue;
    if (!gelf_getsym(entries, (int)GELF_R_SYM(slot.r_info), &entry)) continue;
    symbols_add(
        &symbols->slots, &symbols->slot_count,
        (struct symbol){slot.r_offset, 1, elf_strptr(elf, header.sh_link, entry.st_name), 0});
  }
}

static void symbols_add_file(struct symbols *symbols, Elf *elf) {
  for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header)) continue;
    if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) {
      symbols_add_functions(symbols, elf, elf_getdata(section, NULL), &header);
    } else if (header.sh_type == SHT_RELA) {
      symbols_add_slots(symbols, elf, elf_getdata(section, NULL), header.sh_link);
    }
  }
}

struct symbols symbols_read(struct binary *binary) {
  struct symbols symbols = {.binary = binary};
  symbols_add_file(&symbols, binary->elf);
  if (!binary_section(binary->elf, ".symtab")) {
    Elf *other = binary_debug_file(binary);
    if (!other) other = symbols.packed = packed_symbols(binary);
    symbols_add_file(&symbols, other);
  }
  size_t size = sizeof(struct symbol);
  if (symbols.functions) qsort(symbols.functions, symbols.function_count, size, symbols_compare);
  if (symbols.labels) qsort(symbols.labels, symbols.label_count, size, symbols_compare);
  if (symbols.slots) qsort(symbols.slots, symbols.slot_count, size, symbols_compare);
  return symbols;
}

static const struct symbol *symbols_before(const struct symbol *list, size_t count,
                                           uint64_t address) {
  size_t low = 0, high = count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (list[middle].start <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low > 0 ? &list[low - 1] : NULL;
}

static const struct symbol *symbols_find(const struct symbol *list, size_t count,
                                         uint64_t address) {
  const struct symbol *found = symbols_before(list, count, address);
  return found && address - found->start < found->size ? found : NULL;
}

/* A label ends with the function that it is in, and where another begins. */
static const struct symbol *symbols_label(const struct symbols *symbols, uint64_t address) {
  const struct symbol *label = symbols_find(symbols->labels, symbols->label_count, address);
  const struct symbol *last = symbols_before(symbols->functions, symbols->function_count, address);
  uint64_t start, end;
  if (!label || (last && last->start + last->size > label->start)) return NULL;
  return binary_function(symbols->binary, address, &start, &end) && start > label->start ? NULL
                                                                                         : label;
}

const char *symbols_function(const struct symbols *symbols, uint64_t address, uint64_t *start) {
  const struct symbol *found = symbols_find(symbols->functions, symbols->function_count, address);
  if (!found) found = symbols_label(symbols, address);
  if (found) *start = found->start;
  return found ? found->name : NULL;
}

const char *symbols_target(const struct symbols *symbols, struct jump call) {
  if (call.kind == JUMP_DIRECT) {
    uint64_t start;
    const char *name = symbols_function(symbols, call.target, &start);
    if (name) return start == call.target ? name : NULL;
    struct code code;
    binary_read_code(symbols->binary, call.target, &code);
    call = arch_stub_at(&code);
  }
  if (call.kind != JUMP_BY_SLOT) return NULL;
  const struct symbol *slot = symbols_find(symbols->slots, symbols->slot_count, call.target);
  return slot ? slot->name : NULL;
}

bool symbols_export(const struct binary *binary, const char *name, uint64_t *address) {
  GElf_Shdr header;
  GElf_Sym entry;
  Elf_Scn *table = binary_section(binary->elf, ".dynsym");
  Elf_Data *entries = table && gelf_getshdr(table, &header) ? elf_getdata(table, NULL) : NULL;
  Elf_Data *names = entries ? elf_getdata(elf_getscn(binary->elf, header.sh_link), NULL) : NULL;
  size_t size = strlen(name) + 1;
  for (int i = 0; names && names->d_buf && gelf_getsym(entries, i, &entry); i++) {
    if (entry.st_shndx == SHN_UNDEF || entry.st_name + size > names->d_size) continue;
    *address = entry.st_value;
    if (memcmp((const char *)names->d_buf + entry.st_name, name, size) == 0) return true;
  }
  return false;
}

static char *(*demangler)(const char *name, char *buffer, size_t *size, int *status);

/* libstdc++ is not linked, since it would enlarge the supervisor and so every command's peak
 * memory. */
static void symbols_load_demangler(void) {
  void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
  void *function = library ? dlsym(library, "__cxa_demangle") : NULL;
  memcpy(&demangler, &function, sizeof function);
}

char *symbols_demangle(const char *name) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (strncmp(name, "_Z", 2) != 0 || strlen(name) > LONGEST_MANGLED) return NULL;
  pthread_once(&once, symbols_load_demangler);
  int status;
  return demangler ? demangler(name, NULL, NULL, &status) : NULL;
}

void symbols_free(struct symbols *symbols) {
  free(symbols->functions);
  elf_end(symbols->packed);
  free(symbols->labels);
  free(symbols->slots);
}
