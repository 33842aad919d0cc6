#include "golang.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_TABLES = 256 << 20, HEADER_SIZE = 72, LONGEST_NOTE = 256 };
enum { TOP_OF_STACK = 1, SWITCHES_STACK = 2 }; /* a function's flags */
enum { INLINED_INDEX = 2, INLINED_TREE = 3 };  /* among its tables, and among its data */

/* How runtime.moduledata begins. */
enum table { NAMES, UNITS, FILES, VALUES, FUNCTIONS, INDEX, TABLES };
struct module {
  uint64_t header;
  struct {
    uint64_t start, size, capacity;
  } tables[TABLES];
  uint64_t buckets, lowest, highest, text, others[18];
};
enum { BSS = 5, BSS_END }; /* among the others */

/* Where the fields of runtime._func are. */
enum { NAME = 4, FRAME_SIZES = 16, FILE_NUMBERS = 20, LINES = 24, TABLE_COUNT = 28, UNIT = 32 };

static const struct layout {
  uint32_t magic;
  int function_size, data_among_others, call_size, call_name, call_parent;
} LAYOUTS[] = {{0xfffffff0, 40, 15, 20, 12, 16}, {0xfffffff1, 44, 17, 16, 4, 8}}; /* 1.18, 1.20 */

struct golang {
  const struct binary *binary;
  const struct layout *layout;
  struct module module;
  struct golang_program program;
  uint64_t size;
  uint8_t quantum; /* of an instruction's size */
  uint8_t bytes[]; /* from the header on, and then a zero */
};

struct function {
  uint64_t start, end, record;
};

static const uint8_t *golang_at(const struct golang *go, enum table table, uint64_t offset,
                                size_t size) {
  uint64_t at = go->module.tables[table].start - go->module.header + offset;
  return at <= go->size && size <= go->size - at ? go->bytes + at : NULL;
}

static uint32_t golang_number(const struct golang *go, enum table table, uint64_t offset) {
  uint32_t number = UINT32_MAX; /* Go uses this value for none too */
  const uint8_t *at = golang_at(go, table, offset, sizeof number);
  if (at) memcpy(&number, at, sizeof number);
  return number;
}

/* Returns the text after a label in the build information, up to a tab or the line's end. The
 * caller frees it. */
static char *golang_noted(const struct binary *binary, const char *label) {
  Elf_Data *notes = elf_getdata(binary_section(binary->elf, ".go.buildinfo"), NULL);
  if (!notes || !notes->d_buf) return NULL;
  const char *at = memmem(notes->d_buf, notes->d_size, label, strlen(label));
  if (!at) return NULL;
  at += strlen(label);
  size_t left = (const char *)notes->d_buf + notes->d_size - at;
  char *text = strndup(at, left < LONGEST_NOTE ? left : LONGEST_NOTE);
  if (text) text[strcspn(text, "\t\n")] = '\0';
  return text;
}

int golang_version(const struct binary *binary) {
  if (!binary_section(binary->elf, ".go.buildinfo")) return -1;
  char *text = golang_noted(binary, "go1.");
  int minor = text ? (uint8_t)strtol(text, NULL, 10) : 0;
  free(text);
  return minor;
}

static void golang_describe(struct golang *go) {
  static const char FILE_NAME[] = "runtime/proc.go";
  struct golang_program *program = &go->program;
  program->variables = go->module.others[BSS];
  program->variables_size = go->module.others[BSS_END] - program->variables;
  program->module = golang_noted(go->binary, "\nmod\t");
  if (!program->module) program->module = golang_noted(go->binary, "path\t");
  size_t size = go->module.tables[FILES].size;
  const char *files = (const char *)golang_at(go, FILES, 0, size);
  program->runtime = files ? memmem(files, size, FILE_NAME, sizeof FILE_NAME) : NULL;
  while (program->runtime && program->runtime > files && program->runtime[-1]) program->runtime--;
}

const struct golang_program *golang_program(const struct golang *go) { return &go->program; }

static struct golang *golang_load(const struct binary *binary, const struct module *module) {
  uint32_t magic;
  uint64_t size = module->tables[FUNCTIONS].start + module->tables[FUNCTIONS].size - module->header;
  if (size < HEADER_SIZE || size > LARGEST_TABLES || size > (uint64_t)binary->file.st_size ||
      module->tables[INDEX].size > size ||
      binary_read(binary, module->header, &magic, sizeof magic) != sizeof magic) {
    return NULL;
  }
  const struct layout *layout = &LAYOUTS[magic == LAYOUTS[1].magic];
  struct golang *go = magic == layout->magic ? calloc(1, sizeof *go + size + 1) : NULL;
  if (!go) return NULL;
  go->binary = binary;
  go->layout = layout;
  go->module = *module;
  go->size = binary_read(binary, module->header, go->bytes, size);
  go->quantum = go->bytes[6];
  golang_describe(go);
  return go;
}

/* No symbol tells where the module's record is, but it points to a header and to what follows. */
struct golang *golang_read(const struct binary *binary) {
  Elf_Scn *section = binary_section(binary->elf, ".go.module");
  if (!section) section = binary_section(binary->elf, ".noptrdata");
  Elf_Data *data = elf_getdata(section, NULL);
  struct module module;
  for (size_t at = 0; data && data->d_buf && at + sizeof module <= data->d_size; at += WORD) {
    memcpy(&module, (const char *)data->d_buf + at, sizeof module);
    uint64_t gap = module.tables[NAMES].start - module.header;
    struct golang *go = gap - HEADER_SIZE < HEADER_SIZE ? golang_load(binary, &module) : NULL;
    if (go) return go;
  }
  return NULL;
}

void golang_free(struct golang *go) {
  if (go) free(go->program.module);
  free(go);
}

static bool golang_function(const struct golang *go, uint64_t address, struct function *found) {
  if (!go || address < go->module.lowest || address >= go->module.highest) return false;
  uint64_t low = 0, high = go->module.tables[INDEX].size;
  while (low + 1 < high) {
    uint64_t middle = (low + high) / 2;
    bool is_below = go->module.text + golang_number(go, INDEX, 8 * middle) <= address;
    *(is_below ? &low : &high) = middle;
  }
  found->start = go->module.text + golang_number(go, INDEX, 8 * low);
  found->end = go->module.text + golang_number(go, INDEX, 8 * (low + 1));
  found->record = golang_number(go, INDEX, 8 * low + 4);
  return found->start <= address &&
         golang_at(go, FUNCTIONS, found->record, go->layout->function_size);
}

static uint32_t golang_varint(const struct golang *go, uint64_t *offset) {
  uint32_t value = 0;
  const uint8_t *byte;
  for (int shift = 0; shift < 32 && (byte = golang_at(go, VALUES, (*offset)++, 1)); shift += 7) {
    value |= (uint32_t)(*byte & 0x7f) << shift;
    if (*byte < 0x80) return value;
  }
  return 0;
}

/* A table is pairs: a change of the value, and for how much code it holds. Returns -1 for none. */
static int32_t golang_value(const struct golang *go, const struct function *function, int field,
                            uint64_t address) {
  uint64_t offset = golang_number(go, FUNCTIONS, function->record + field), end = function->start;
  uint32_t value = UINT32_MAX;
  while (offset) {
    uint32_t change = golang_varint(go, &offset), length = golang_varint(go, &offset);
    if (length == 0 || (change == 0 && end > function->start)) break;
    value += change & 1 ? ~(change >> 1) : change >> 1;
    end += (uint64_t)length * go->quantum;
    if (address < end) return (int32_t)value;
  }
  return -1;
}

/* The last word of a function's record: its kind, its flags, nothing, and its count of data. */
static const uint8_t *golang_marks(const struct golang *go, const struct function *function) {
  return golang_at(go, FUNCTIONS, function->record + go->layout->function_size - 4, 4);
}

struct rules *golang_rules(const struct golang *go, uint64_t address) {
  struct function function;
  if (!golang_function(go, address, &function)) return NULL;
  int32_t size = golang_value(go, &function, FRAME_SIZES, address);
  if (size < 0 || size >= INT32_MAX - WORD) return NULL;
  uint8_t flags = golang_marks(go, &function)[1];
  struct frame frame = arch_go_frame(size);
  if (flags & SWITCHES_STACK) frame.return_slot = SLOT_LOST; /* its caller may be on another */
  struct rules *rules = rules_of_frame(frame);
  if (rules) rules->is_outermost = flags & TOP_OF_STACK;
  return rules;
}

bool golang_extent(const struct golang *go, uint64_t address, uint64_t *start, uint64_t *end) {
  struct function function;
  if (!golang_function(go, address, &function)) return false;
  *start = function.start;
  *end = function.end;
  return true;
}

/* The address of the record of the call that was inlined here, or 0. */
static uint64_t golang_inlined(const struct golang *go, const struct function *function,
                               uint64_t address) {
  const struct layout *layout = go->layout;
  uint64_t tables = golang_number(go, FUNCTIONS, function->record + TABLE_COUNT);
  if (tables <= INLINED_INDEX || golang_marks(go, function)[3] <= INLINED_TREE) return 0;
  int32_t index = golang_value(go, function, layout->function_size + 4 * INLINED_INDEX, address);
  uint64_t field = function->record + layout->function_size + 4 * (tables + INLINED_TREE);
  uint64_t tree =
      go->module.others[layout->data_among_others] + golang_number(go, FUNCTIONS, field);
  return index < 0 ? 0 : tree + (uint64_t)index * layout->call_size;
}

int golang_find(const struct golang *go, uint64_t address, struct origin origins[MOST_INLINED],
                uint64_t *start) {
  struct function function;
  if (!golang_function(go, address, &function)) return 0;
  *start = function.start;
  uint64_t unit = golang_number(go, FUNCTIONS, function.record + UNIT), call;
  int count = 0;
  do { /* each inlined call leads to its parent, by an address in the parent */
    uint32_t name = golang_number(go, FUNCTIONS, function.record + NAME), parent = 0;
    call = count + 1 < MOST_INLINED ? golang_inlined(go, &function, address) : 0;
    if (call && (binary_read(go->binary, call + go->layout->call_name, &name, 4) != 4 ||
                 binary_read(go->binary, call + go->layout->call_parent, &parent, 4) != 4)) {
      return 0;
    }
    int32_t file = golang_value(go, &function, FILE_NUMBERS, address);
    uint32_t path = file < 0 ? UINT32_MAX : golang_number(go, UNITS, 4 * (unit + file));
    memmove(origins + 1, origins, count++ * sizeof *origins);
    *origins = (struct origin){.name = (const char *)golang_at(go, NAMES, name, 1),
                               .file = (const char *)golang_at(go, FILES, path, 1),
                               .line = golang_value(go, &function, LINES, address)};
    address = function.start + parent;
  } while (call);
  return count;
}
