#include "walk.h"

#include <stdlib.h>
#include <string.h>

/* What may lie between a function's locals and its stack pointer: arguments, and alignment. */
enum { SLACK = 64 };

/* The largest frame in which the caller of a leaf is looked for. */
enum { LEAF_CALLER = 4096 };

struct site *walk_return_at(struct walk *walk, uint64_t slot, uint64_t *address) {
  if (!stack_read(&walk->stack, slot, address)) return NULL;
  *address = arch_plain_address(*address);
  struct site *site = space_site(walk->space, walk->sites, *address, true, false);
  return site && site->call.kind != JUMP_NONE ? site : NULL;
}

/* Where a call goes, in a file that is loaded at `shift`; or 0. */
static uint64_t walk_callee(const struct walk *walk, const struct binary *binary, struct jump call,
                            uint64_t shift) {
  uint64_t target = call.target + shift;
  if (call.kind == JUMP_DIRECT) {
    struct code code;
    binary_read_code(binary, call.target, &code);
    call = arch_stub_at(&code);
    if (call.kind == JUMP_NONE) return target;
  }
  bool is_read = call.kind == JUMP_BY_SLOT &&
                 remote_read_all(walk->space->tid, call.target + shift, &target, WORD);
  return is_read ? target : 0;
}

/* Where the function of the present site begins in the process. */
static uint64_t walk_function(const struct walk *walk, struct site *site) {
  sites_find_locals(site);
  return walk->registers.values[REGISTER_PC] - site->address + site->function;
}

/* Finds the end of a frame that reaches at least to `least`. Unless the frame's size is fixed,
 * stale return addresses may lie in it. So a candidate counts only if no other fits, and a distant
 * one only if it follows a call of this very function. Returns 0 if in doubt. */
static uint64_t walk_find_frame(struct walk *walk, struct site *site, uint64_t least) {
  uint64_t function = walk_function(walk, site);
  uint64_t end = walk->stack.start + walk->stack.size, found = 0, exact = 0, address;
  bool near = site->locals.kind != LOCALS_UNBOUNDED;
  if (near && least + SLACK < end) end = least + SLACK;
  for (uint64_t frame = least; frame <= end && frame >= least; frame += STACK_ALIGNMENT) {
    const struct site *caller =
        walk_return_at(walk, frame + site->rules->slots[REGISTER_RETURN], &address);
    if (!caller) continue;
    bool fits =
        (near && caller->call.kind == JUMP_COMPUTED) ||
        walk_callee(walk, caller->binary, caller->call, address - caller->address) == function;
    if (frame == least && site->locals.kind == LOCALS_FIXED) exact = frame;
    if (fits && frame == exact) return frame;
    if (fits && found) return 0;
    if (fits) found = frame;
    if (!fits) near = false; /* it may be the true one, by way of a tail call */
  }
  return found ? found : exact;
}

/* The frame pointer lies above the stack pointer, by what the function's prologue took. */
static void walk_find_frame_pointer(struct walk *walk, struct site *site) {
  sites_find_locals(site);
  const struct rules *rules = site->rules;
  int saved = rules->offset;
  for (int number = 0; number < REGISTERS; number++) {
    bool is_lower = (rules->saved >> number & 1) && -rules->slots[number] > saved;
    if (is_lower) saved = -rules->slots[number];
  }
  uint64_t least = walk->registers.values[REGISTER_STACK] + site->locals.size + saved;
  uint64_t furthest = walk->stack.furthest > least ? walk->stack.furthest : least;
  uint64_t frame = walk_find_frame(walk, site, least & -STACK_ALIGNMENT);
  walk->stack.furthest = furthest; /* the search says nothing of how much the next copy needs */
  if (frame) registers_set(&walk->registers, REGISTER_FRAME, frame - rules->offset);
}

/* Finds where the function that begins at `entry` calls the function of `leaf`, and notes that in
 * `entry`. */
static void walk_find_calls(struct walk *walk, struct site *entry, uint64_t shift,
                            struct site *leaf) {
  entry->calls = (struct calls){.leaf = leaf};
  uint64_t start = 0, function = walk_function(walk, leaf);
  size_t size;
  uint8_t *bytes = sites_read_function(entry, &start, &size);
  for (size_t at = 0; start == entry->address && at + INSTRUCTION_ALIGNMENT <= size;) {
    struct code code = {0};
    memcpy(code.bytes + CODE_REACH - INSTRUCTION_ALIGNMENT, bytes + at, INSTRUCTION_ALIGNMENT);
    code.address = start + (at += INSTRUCTION_ALIGNMENT);
    if (walk_callee(walk, entry->binary, arch_call_before(&code), shift) != function) continue;
    entry->calls.last = code.address;
    entry->calls.count++;
  }
  free(bytes);
}

/* Tests whether `slot` holds the return address of the leaf's caller, whose stack pointer is
 * `bottom`. The call before that address names a function, which must call the leaf and must save
 * its return address in that slot. */
static bool walk_try_caller(struct walk *walk, struct site *leaf, uint64_t bottom, uint64_t slot) {
  uint64_t address;
  const struct site *outer = walk_return_at(walk, slot, &address);
  uint64_t function =
      outer ? walk_callee(walk, outer->binary, outer->call, address - outer->address) : 0;
  struct site *entry =
      function ? space_site(walk->space, walk->sites, function, false, false) : NULL;
  if (!entry) return false;
  uint64_t shift = function - entry->address;
  if (entry->calls.leaf != leaf) walk_find_calls(walk, entry, shift, leaf);
  if (entry->calls.count == 0) return false;
  const struct site *caller =
      space_site(walk->space, walk->sites, entry->calls.last + shift, true, false);
  const struct rules *rules = caller ? caller->rules : NULL;
  if (!rules || !(rules->saved & REGISTER_BIT(REGISTER_RETURN))) return false;
  uint64_t base = slot - rules->slots[REGISTER_RETURN] - rules->offset;
  if (rules->base == REGISTER_FRAME) {
    registers_set(&walk->registers, REGISTER_FRAME, base);
  } else if (rules->base != REGISTER_STACK || base != bottom) {
    return false;
  }
  registers_set(&walk->registers, REGISTER_RETURN, entry->calls.last + shift);
  if (entry->calls.count > 1) walk->stand_in = entry;
  return true;
}

/* A leaf has its return address only in the link register. But its caller has its own on the stack,
 * and that leads to the caller. Failing that, GCC begins a frame with the frame record. */
static bool walk_find_link(struct walk *walk, struct site *leaf) {
  uint64_t bottom = walk->registers.values[REGISTER_STACK] + leaf->rules->offset;
  uint64_t furthest = walk->stack.furthest, outer;
  bool is_found = false;
  for (uint64_t slot = bottom; !is_found && slot < bottom + LEAF_CALLER; slot += WORD) {
    is_found = walk_try_caller(walk, leaf, bottom, slot);
  }
  walk->stack.furthest = furthest;
  if (!is_found && stack_read(&walk->stack, bottom, &outer) && outer > bottom) {
    registers_set(&walk->registers, REGISTER_FRAME, bottom);
  }
  return is_found;
}

/* Where the frame record may lie anywhere in a frame, only the rules tell the stack pointer. */
static void walk_find_stack_pointer(struct registers *registers, const struct rules *rules) {
  uint64_t record = REGISTER_BIT(REGISTER_FRAME) | REGISTER_BIT(REGISTER_RETURN);
  int32_t slot = rules->slots[REGISTER_FRAME];
  uint64_t pointer = registers->values[REGISTER_FRAME] - slot - rules->offset;
  if ((rules->saved & record) == record && rules->slots[REGISTER_RETURN] == slot + WORD &&
      pointer >= registers->values[REGISTER_STACK]) {
    registers_set(registers, REGISTER_STACK, pointer);
  }
}

bool walk_complete(struct walk *walk, struct site *site) {
  const struct rules *rules = site->rules;
  struct registers *registers = &walk->registers;
  if (rules->base == REGISTER_FRAME && !registers_have(registers, REGISTER_FRAME)) {
    walk_find_frame_pointer(walk, site);
  } else if (rules->base == REGISTER_STACK && !registers_have(registers, REGISTER_STACK)) {
    walk_find_stack_pointer(registers, rules);
  }
  bool lacks_link = !site->is_return && rules->kept & REGISTER_BIT(REGISTER_RETURN) &&
                    !registers_have(registers, REGISTER_RETURN);
  return !lacks_link || walk_find_link(walk, site);
}
