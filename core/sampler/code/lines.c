#include "lines.h"

#include <dwarf.h>
#include <limits.h>
#include <stdio.h>

#include "../../array.h"

enum { DEEPEST = 64, MOST_RANGES = 1 << 20 };

struct span {
  uint64_t start, end;
  Dwarf_Die die, whole; /* `whole` is a split unit's full entry */
  bool has_functions;   /* of a unit: whether they were looked for */
  struct spans functions;
  /* It leads from the offset of a local class's method to the function around that class. */
  struct spans methods;
};

static bool lines_append(struct spans *spans, uint64_t start, uint64_t end, Dwarf_Die *die) {
  if (spans->count == MOST_RANGES) return false;
  if (!array_grow(&spans->list, spans->count, sizeof *spans->list)) return false;
  spans->list[spans->count++] = (struct span){.start = start, .end = end, .die = *die};
  return true;
}

static void lines_add(struct spans *spans, Dwarf_Die *die) {
  Dwarf_Addr base, start, end;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
    if (start == 0) continue; /* the linker dropped it */
    if (!lines_append(spans, start, end, die)) return;
  }
}

static struct span *lines_span(const struct spans *spans, uint64_t address) {
  for (size_t i = 0; i < spans->count; i++) {
    if (address >= spans->list[i].start && address < spans->list[i].end) return &spans->list[i];
  }
  return NULL;
}

static void lines_add_functions(struct span *unit, Dwarf_Die *parent, Dwarf_Die *outer, int depth) {
  Dwarf_Die die;
  if (depth > DEEPEST || dwarf_child(parent, &die)) return;
  do {
    int tag = dwarf_tag(&die);
    bool is_function = tag == DW_TAG_subprogram;
    if (is_function) lines_add(&unit->functions, &die);
    if (is_function && outer && dwarf_tag(parent) == DW_TAG_structure_type) {
      lines_append(&unit->methods, dwarf_dieoffset(&die), dwarf_dieoffset(&die) + 1, outer);
    }
    if (tag == DW_TAG_inlined_subroutine) continue;
    lines_add_functions(unit, &die, outer || !is_function ? outer : &die, depth + 1);
  } while (!dwarf_siblingof(&die, &die));
}

struct spans lines_read(struct binary *binary) {
  struct spans units = {.program = binary->path};
  Dwarf *dwarf = binary_dwarf(binary);
  Dwarf_Die die;
  size_t header;
  Dwarf_Off at = 0, next;
  while (dwarf && !dwarf_nextcu(dwarf, at, &next, &header, NULL, NULL, NULL) && next > at) {
    if (dwarf_offdie(dwarf, at + header, &die)) lines_add(&units, &die);
    at = next;
  }
  return units;
}

static const char *lines_text(Dwarf_Die *die, int name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* With -gsplit-dwarf, a unit has only its lines, and names a file with the rest. libdw looks for
 * that beside the debug information and in the unit's folder, and would wait at a FIFO. */
static Dwarf_Die lines_whole_unit(Dwarf_Die *unit, const char *program) {
  const char *name = lines_text(unit, DW_AT_dwo_name), *folder = lines_text(unit, DW_AT_comp_dir);
  if (!name) name = lines_text(unit, DW_AT_GNU_dwo_name);
  if (!name) return *unit;
  char paths[3][2 * PATH_MAX];
  snprintf(paths[0], sizeof *paths, "%s", name);
  snprintf(paths[1], sizeof *paths, "%s/%s", folder ? folder : "", name);
  const char *base = strrchr(program, '/');
  snprintf(paths[2], sizeof *paths, "%.*s/%s", base ? (int)(base - program) : 0, program, name);
  struct stat file;
  for (int i = 0; i < 3; i++) {
    if (!stat(paths[i], &file) && !S_ISREG(file.st_mode)) return *unit;
  }
  Dwarf_Die split;
  bool is_found =
      !dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) && split.addr;
  return is_found ? split : *unit;
}

/* A unit's spans lie together, and the first has the functions of all. */
static struct span *lines_unit(struct spans *units, uint64_t address) {
  struct span *unit = lines_span(units, address);
  if (!unit) return NULL;
  while (unit > units->list && unit[-1].die.addr == unit->die.addr) unit--;
  if (unit->has_functions) return unit;
  unit->whole = lines_whole_unit(&unit->die, units->program);
  lines_add_functions(unit, &unit->whole, NULL, 0);
  unit->has_functions = true;
  return unit;
}

static Dwarf_Word lines_number(Dwarf_Die *die, int name, Dwarf_Word fallback) {
  Dwarf_Attribute attribute;
  Dwarf_Word number;
  return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? fallback : number;
}

static void lines_name(Dwarf_Die *die, struct origin *origin) {
  const char *name = lines_text(die, DW_AT_linkage_name);
  bool is_mangled =
      name && !origin->is_fortran && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
  origin->name = is_mangled ? name : lines_text(die, DW_AT_name);
  dwarf_decl_line(die, &origin->declared);
}

static bool lines_is_fortran(Dwarf_Die *unit) {
  int language = dwarf_srclang(unit);
  return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
         language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
         language == DW_LANG_Fortran08;
}

static Dwarf_Word lines_declared_in(Dwarf_Die *die) {
  Dwarf_Attribute attribute;
  Dwarf_Word file;
  return dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &file) ? 0 : file;
}

static void lines_find_above(Dwarf_Die *parent, Dwarf_Word file, int line, struct origin *nearest,
                             int depth) {
  Dwarf_Die die;
  if (depth > DEEPEST || dwarf_child(parent, &die)) return;
  do {
    if (dwarf_tag(&die) == DW_TAG_namespace) lines_find_above(&die, file, line, nearest, depth + 1);
    if (dwarf_tag(&die) != DW_TAG_subprogram || lines_declared_in(&die) != file) continue;
    struct origin each = {0};
    lines_name(&die, &each);
    const char *plain = lines_text(&die, DW_AT_name);
    bool is_own = plain && plain[0] != '.' && strncmp(each.name, "_ZZ", 3) != 0;
    if (is_own && each.declared <= line && each.declared > nearest->declared) *nearest = each;
  } while (!dwarf_siblingof(&die, &die));
}

/* Before version 17, clang names an OpenMP region after nothing. It is in the last function that
 * begins above it in the same file, unless that is a lambda or another region. */
static void lines_name_region(struct span *unit, Dwarf_Die *region, struct origin *origin) {
  if (!origin->name || strncmp(origin->name, ".omp_", strlen(".omp_")) != 0) return;
  struct origin nearest = {0};
  lines_find_above(&unit->whole, lines_declared_in(region), origin->declared, &nearest, 0);
  if (nearest.name) origin->name = nearest.name, origin->part = ".omp_outlined";
}

/* GCC calls an inlined lambda only "operator()", but declares it within its function. */
static void lines_name_lambda(struct span *unit, Dwarf_Die *inlined, struct origin *origin) {
  if (!origin->name || strcmp(origin->name, "operator()") != 0) return;
  Dwarf_Attribute attribute;
  Dwarf_Die die = *inlined;
  dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &die);
  dwarf_formref_die(dwarf_attr(&die, DW_AT_specification, &attribute), &die);
  struct span *method = lines_span(&unit->methods, dwarf_dieoffset(&die));
  struct origin outer = {0};
  if (method) lines_name(&method->die, &outer);
  if (outer.name) origin->name = outer.name, origin->part = "::{lambda}";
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

int lines_find(struct spans *units, uint64_t address, struct origin origins[MOST_INLINED]) {
  struct span *unit = lines_unit(units, address);
  if (!unit) return 0;
  struct origin blank = {.folder = lines_text(&unit->die, DW_AT_comp_dir),
                         .is_fortran = lines_is_fortran(&unit->whole)};
  struct origin *origin = origins;
  *origin = blank;
  struct span *function = lines_span(&unit->functions, address);
  Dwarf_Files *files = NULL;
  if (function) {
    Dwarf_Die scope = function->die;
    lines_name(&scope, origin);
    lines_name_region(unit, &scope, origin);
    if (dwarf_getsrcfiles(&unit->die, &files, NULL)) files = NULL;
    for (int depth = 0; depth < 2 * DEEPEST && lines_descend(&scope, address); depth++) {
      if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
      origin->file = dwarf_filesrc(files, lines_number(&scope, DW_AT_call_file, -1), NULL, NULL);
      origin->line = (int)lines_number(&scope, DW_AT_call_line, 0);
      if (origin == origins + MOST_INLINED - 1) return MOST_INLINED;
      *++origin = blank;
      lines_name(&scope, origin);
      lines_name_region(unit, &scope, origin);
      lines_name_lambda(unit, &scope, origin);
    }
  }
  Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
  if (line && !dwarf_lineno(line, &origin->line)) origin->file = dwarf_linesrc(line, NULL, NULL);
  return (int)(origin - origins) + 1;
}

void lines_free(struct spans *spans) {
  for (size_t i = 0; i < spans->count; i++) {
    lines_free(&spans->list[i].functions);
    lines_free(&spans->list[i].methods);
  }
  free(spans->list);
}
