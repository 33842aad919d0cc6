/* Source lines and inlined functions, from DWARF. libdw's own lookups are not used: they need
 * .debug_aranges, which clang leaves out, and miss nested functions such as OpenMP's regions. */
#include <dwarf.h>

#include "array.h"
#include "names.h"

enum { DEEPEST = 64, MOST_RANGES = 1 << 20 };

struct span {
  uint64_t start, end;
  Dwarf_Die die;
  struct units *functions; /* of a unit, once it was needed */
};

/* The compilation units of a binary, or the functions of one of them. */
struct units {
  struct span *spans;
  size_t count;
};

static void lines_add(struct units *list, Dwarf_Die *die) {
  Dwarf_Addr base, start, end;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
    if (list->count == MOST_RANGES) return;
    if (start == 0) continue; /* the linker dropped it */
    if (!array_grow(&list->spans, list->count, sizeof *list->spans)) return;
    list->spans[list->count++] = (struct span){start, end, *die, NULL};
  }
}

static struct span *lines_span(const struct units *list, uint64_t address) {
  for (size_t i = 0; list && i < list->count; i++) {
    if (address >= list->spans[i].start && address < list->spans[i].end) return &list->spans[i];
  }
  return NULL;
}

static void lines_add_functions(struct units *list, Dwarf_Die *parent, int depth) {
  Dwarf_Die die;
  if (depth > DEEPEST || dwarf_child(parent, &die)) return;
  do {
    int tag = dwarf_tag(&die);
    if (tag == DW_TAG_subprogram) lines_add(list, &die);
    if (tag != DW_TAG_inlined_subroutine) lines_add_functions(list, &die, depth + 1);
  } while (!dwarf_siblingof(&die, &die));
}

static struct span *lines_unit(struct binary *binary, uint64_t address) {
  if (!binary->units && binary_dwarf(binary) && (binary->units = calloc(1, sizeof(struct units)))) {
    Dwarf_Die die;
    size_t header;
    Dwarf_Off at = 0, next;
    for (; !dwarf_nextcu(binary->dwarf, at, &next, &header, NULL, NULL, NULL) && next > at;
         at = next) {
      if (dwarf_offdie(binary->dwarf, at + header, &die)) lines_add(binary->units, &die);
    }
  }
  struct span *unit = lines_span(binary->units, address);
  if (!unit || unit->functions) return unit;
  struct span *first = unit; /* a unit's spans lie together, and share one list */
  while (first > binary->units->spans && first[-1].die.addr == unit->die.addr) first--;
  if (!first->functions && (first->functions = calloc(1, sizeof(struct units)))) {
    lines_add_functions(first->functions, &first->die, 0);
  }
  return first;
}

static const char *lines_text(Dwarf_Die *die, int name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word lines_number(Dwarf_Die *die, int name, Dwarf_Word fallback) {
  Dwarf_Attribute attribute;
  Dwarf_Word number;
  return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? fallback : number;
}

static const char *lines_name(Dwarf_Die *die, bool is_fortran) {
  const char *name = lines_text(die, DW_AT_linkage_name);
  bool is_mangled = name && !is_fortran && strncmp(name, "_Z", 2) == 0;
  return is_mangled ? name : lines_text(die, DW_AT_name);
}

static bool lines_is_fortran(Dwarf_Die *unit) {
  int language = dwarf_srclang(unit);
  return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
         language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
         language == DW_LANG_Fortran08;
}

/* Moves `scope` to its block or inlined function that holds the address. */
static bool lines_descend(Dwarf_Die *scope, uint64_t address) {
  if (dwarf_child(scope, scope)) return false;
  do {
    int tag = dwarf_tag(scope);
    if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) continue;
    if (dwarf_haspc(scope, address) > 0) return true;
  } while (!dwarf_siblingof(scope, scope));
  return false;
}

int lines_find(struct binary *binary, uint64_t address, struct origin sources[MOST_INLINED]) {
  struct span *unit = lines_unit(binary, address);
  if (!unit) return 0;
  struct origin blank = {.folder = lines_text(&unit->die, DW_AT_comp_dir),
                         .is_fortran = lines_is_fortran(&unit->die)};
  struct origin *source = sources;
  *source = blank;
  struct span *function = lines_span(unit->functions, address);
  Dwarf_Files *files = NULL;
  if (function) {
    Dwarf_Die scope = function->die;
    source->name = lines_name(&scope, blank.is_fortran);
    if (dwarf_getsrcfiles(&unit->die, &files, NULL)) files = NULL;
    for (int depth = 0; depth < 2 * DEEPEST && lines_descend(&scope, address); depth++) {
      if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
      source->file = dwarf_filesrc(files, lines_number(&scope, DW_AT_call_file, -1), NULL, NULL);
      source->line = (int)lines_number(&scope, DW_AT_call_line, 0);
      if (source == sources + MOST_INLINED - 1) return MOST_INLINED;
      *++source = blank;
      source->name = lines_name(&scope, blank.is_fortran);
    }
  }
  Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
  if (line && !dwarf_lineno(line, &source->line)) source->file = dwarf_linesrc(line, NULL, NULL);
  return (int)(source - sources) + 1;
}

void lines_free(struct units *units) {
  if (!units) return;
  for (size_t i = 0; i < units->count; i++) lines_free(units->spans[i].functions);
  free(units->spans);
  free(units);
}
