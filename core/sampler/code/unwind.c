#include "unwind.h"

#include <stdlib.h>

#include "walk.h"

enum { MARGIN = 16 << 10, INTERRUPTED_COPY = 64 << 10 };

/* The program's outermost frame lies a little above the loader's. */
enum { BEYOND = 512 };

/* With a link register, a frame record may lie anywhere in its frame. The stack pointer that
 * follows from it is then only the least that it can be. */
static void unwind_doubt_stack_pointer(struct registers *registers) {
  if (ARCH_HAS_LINK_REGISTER && registers_have(registers, REGISTER_FRAME)) {
    registers->known &= ~REGISTER_BIT(REGISTER_STACK);
  }
}

/* For code without tables, such as a JIT compiler's, which may or may not keep a frame pointer. */
static bool unwind_by_frame_pointer(struct walk *walk) {
  struct registers *registers = &walk->registers;
  uint64_t frame = registers->values[REGISTER_FRAME], outer, address;
  if (!registers_have(registers, REGISTER_FRAME) || frame < registers->values[REGISTER_STACK] ||
      frame - walk->stack.start > walk->stack.size + MARGIN || frame % WORD != 0 ||
      !stack_read(&walk->stack, frame, &outer) || !walk_return_at(walk, frame + WORD, &address)) {
    return false;
  }
  registers->known = 0;
  registers_set(registers, REGISTER_FRAME, outer);
  registers_set(registers, REGISTER_STACK, frame + 2 * WORD);
  registers_set(registers, REGISTER_PC, address);
  unwind_doubt_stack_pointer(registers);
  return true;
}

/* A virtual machine's code is what it has generated, now or when it was built. */
static bool unwind_is_managed(const struct space *space, const struct site *site) {
  return space->machine &&
         (site->binary->pid || (site->binary == space->machine && !site->has_tables));
}

static struct site *unwind_step(struct walk *walk, struct site *site) {
  uint64_t below = walk->registers.values[REGISTER_STACK];
  const struct rules *rules = site->rules && walk_complete(walk, site) ? site->rules : NULL;
  if (rules ? !rules_apply(rules, &walk->stack, &walk->registers)
            : !unwind_by_frame_pointer(walk)) {
    return NULL;
  }
  bool is_return = !rules || !rules->is_signal;
  /* An innermost frame may be empty, with its return address in a register. */
  if (is_return && walk->registers.values[REGISTER_STACK] < below + site->is_return) return NULL;
  struct site *caller =
      space_site(walk->space, walk->sites, walk->registers.values[REGISTER_PC], is_return, true);
  if (!caller || !is_return || caller->call.kind != JUMP_NONE) return caller;
  /* The kernel and Go's runtime each put a return address on the stack, and make no call. */
  rules = caller->rules;
  bool is_planted = rules && (rules->is_signal || (rules->is_outermost && caller->binary->go));
  bool unreadable = caller->address == 0;
  return unreadable || is_planted || unwind_is_managed(walk->space, caller) ? caller : NULL;
}

/* Returns the site that a signal has interrupted, if that is on another stack than the copy. */
static struct site *unwind_from(struct walk *walk, struct site *site, struct trace *trace) {
  while (site && trace->count < MOST_FRAMES) {
    trace->sites[trace->count++] = (walk->stand_in ? walk->stand_in : site)->id;
    walk->stand_in = NULL;
    trace->whole = site->rules && site->rules->is_outermost;
    if (unwind_is_managed(walk->space, site)) {
      trace->stop = site;
      trace->registers = walk->registers;
      break;
    }
    site = trace->whole ? NULL : unwind_step(walk, site);
    uint64_t height = walk->registers.values[REGISTER_STACK] - walk->stack.start;
    if (site && !site->is_return && height > walk->stack.size + MARGIN) return site;
  }
  return NULL;
}

/* The other stack can be read only now, when the handler may have returned. So its frames count
 * only if the sample before had the same registers, and found the same frames. */
static void unwind_interrupted(struct walk walk, struct site *site, uint64_t before,
                               struct trace *trace) {
  const uint64_t PRIME = UINT64_C(0x100000001b3);
  uint64_t start = walk.registers.values[REGISTER_STACK], sum = 0;
  for (int i = 0; i < REGISTERS; i++) sum = (sum ^ walk.registers.values[i]) * PRIME;
  uint8_t *bytes = malloc(INTERRUPTED_COPY);
  ssize_t size = bytes ? remote_read(walk.space->tid, start, bytes, INTERRUPTED_COPY) : 0;
  walk.stack = (struct stack){bytes, start, size > 0 ? size : 0, start};
  int sure = trace->count + 1;
  unwind_from(&walk, site, trace);
  trace->stop = NULL; /* it is not in the snapshot's copy */
  free(bytes);
  for (int i = sure; i < trace->count; i++) sum = (sum ^ trace->sites[i]) * PRIME;
  trace->interrupted = sum;
  if (sum == before || trace->count <= sure) return;
  trace->count = sure;
  trace->whole = false;
}

static bool unwind_spins(const struct sites *sites, const struct trace *trace) {
  enum spin spin = SPIN_IF_CALLER_DOES;
  for (int i = 0; i < trace->count && spin == SPIN_IF_CALLER_DOES; i++) {
    spin = sites->list[trace->sites[i] - 1]->spin;
  }
  return spin == SPIN_HERE;
}

void unwind(struct space *space, struct sites *sites, const struct snapshot *snapshot,
            const struct registers *caller, struct trace *trace) {
  struct walk walk = {.space = space,
                      .sites = sites,
                      .stack = {snapshot->stack, snapshot->stack_start, snapshot->stack_size,
                                snapshot->stack_start},
                      .registers = caller ? *caller : snapshot->registers};
  if (caller) unwind_doubt_stack_pointer(&walk.registers);
  uint64_t pc = arch_plain_address(walk.registers.values[REGISTER_PC]);
  struct site *site =
      space_site(space, sites, walk.registers.values[REGISTER_PC] = pc, caller, true);
  if (site && caller && site->call.kind == JUMP_NONE && !unwind_is_managed(space, site))
    site = NULL;
  trace->count = 0;
  trace->stop = NULL;
  trace->whole = false;
  trace->system_call = site ? site->system_call : NO_CALL;
  trace->interrupted = 0;
  site = unwind_from(&walk, site, trace);
  if (site) unwind_interrupted(walk, site, snapshot->history.interrupted, trace);
  trace->spins = unwind_spins(sites, trace);
  /* A copy that was too short grows fourfold. */
  uint64_t needed = walk.stack.furthest - walk.stack.start;
  trace->is_short = !trace->whole && needed > walk.stack.size;
  if (!trace->whole) needed = trace->is_short ? 4 * needed : needed + MARGIN;
  trace->top = walk.stack.start + needed + BEYOND;
}

bool unwind_read(const struct snapshot *snapshot, uint64_t address, uint64_t *value) {
  struct stack stack = {snapshot->stack, snapshot->stack_start, snapshot->stack_size, 0};
  struct task_history *history = &snapshot->task->history;
  bool is_inside = stack_read(&stack, address, value);
  uint64_t height = address - stack.start;
  if (height > stack.size + MARGIN) return false; /* it is no address of this stack */
  uint64_t top = stack.start + (is_inside ? height + MARGIN : 4 * height);
  if (top > history->stack_top) history->stack_top = top;
  history->was_short |= !is_inside;
  return is_inside;
}
