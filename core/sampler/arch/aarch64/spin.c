#include "words.h"

#ifdef __aarch64__

enum { REACH = CODE_REACH / INSTRUCTION };

/* Some spin loops use ISB, because YIELD is too quick. An ISB that comes before reading a clock is
 * no such hint. */
static bool spin_is_hint(const struct code *code, int index) {
  uint32_t word = word_at(code, index);
  bool reads_clock = word_is(word_at(code, index + 1), 0xffffff00, 0xd53be000); /* mrs */
  return word == 0xd503203f /* yield */ || word == 0xd503205f /* wfe */ ||
         (word == 0xd5033fdf /* isb */ && !reads_clock);
}

/* The rest of a hint's loop counts too: all that lies between a short jump backwards over it and
 * that jump's target. */
bool arch_pauses(const struct code *code) {
  for (int hint = -REACH; hint < REACH - 1; hint++) {
    if (!spin_is_hint(code, hint)) continue;
    if (hint == 0 || hint == -1) return true;
    for (int jump = hint > 0 ? hint : 0; jump < REACH; jump++) {
      struct step step = word_flow(word_at(code, jump));
      int target = jump + 1 + step.jump / INSTRUCTION;
      if (step.flow != FLOW_CALLS && target <= hint && target <= 0 && jump - target < REACH) {
        return true;
      }
    }
  }
  return false;
}

/* Which of its registers an instruction sets, and from which. */
enum { SETS_TARGET = 1, SETS_OTHER = 2, FROM_BASE = 4, FROM_OTHER = 8, READS = 16 };
enum { LOOKS = 0, COPIES = SETS_TARGET | FROM_BASE, LOADS = COPIES | READS };

static const struct form {
  uint32_t mask, kind;
  int effect;
} FORMS[] = {
    {0x3f400000, 0x39400000, LOADS},                          /* ldr */
    {0x3fc00000, 0x39800000, LOADS},                          /* ldrsw */
    {0x3f600c00, 0x38400000, LOADS},                          /* ldur */
    {0x3f600c00, 0x38600800, LOADS | FROM_OTHER},             /* ldr with an index */
    {0x3f000000, 0x18000000, SETS_TARGET | READS},            /* ldr of a literal */
    {0x3f600000, 0x08400000, LOADS},                          /* ldar, ldxr */
    {0x3ffffc00, 0x38bfc000, LOADS},                          /* ldapr */
    {0x3f20fc00, 0x38208000, LOADS},                          /* swp */
    {0x3f20fc00, 0x38203000, LOADS},                          /* ldset */
    {0x3fa07c00, 0x08a07c00, SETS_OTHER | FROM_BASE | READS}, /* cas */
    {0x3fe00000, 0x08000000, SETS_OTHER},                     /* stxr */
    {0x3f80001f, 0x3100001f, LOOKS},                          /* cmp */
    {0x3f00001f, 0x2b00001f, LOOKS},                          /* cmp */
    {0x3fe00410, 0x3a400000, LOOKS},                          /* ccmp */
    {0x7f00001f, 0x6a00001f, LOOKS},                          /* tst */
    {0x7f800000, 0x72000000, COPIES},                         /* tst, ands */
    {0x7f800000, 0x12000000, COPIES},                         /* and */
    {0x1f800000, 0x13000000, COPIES},                         /* sxtw, uxtb */
    {0xff800000, 0x91000000, COPIES},                         /* add, for an address */
    {0x7fe0ffe0, 0x2a0003e0, SETS_TARGET | FROM_OTHER},       /* mov */
    {0x1f800000, 0x12800000, SETS_TARGET},                    /* mov of a constant */
    {0x7f8003e0, 0x320003e0, SETS_TARGET},                    /* the same, as Go has it */
    {0x1f000000, 0x10000000, SETS_TARGET},                    /* adrp */
    {0x7fff0fe0, 0x1a9f07e0, SETS_TARGET},                    /* cset */
    {0xfffff01f, 0xd503201f, LOOKS},                          /* nop */
    {0xfffff0ff, 0xd50330bf, LOOKS},                          /* dmb */
};

static struct step spin_decode(uint32_t word) {
  for (const struct form *form = FORMS; form < FORMS + sizeof FORMS / sizeof *FORMS; form++) {
    if (!word_is(word, form->mask, form->kind)) continue;
    int effect = form->effect;
    uint32_t target = 1U << word_target(word), base = 1U << word_base(word);
    uint32_t other = 1U << word_other(word), zero = 1U << REGISTER_STACK;
    return (struct step){
        .flow = FLOW_ON,
        .size = INSTRUCTION,
        .targets =
            ((effect & SETS_TARGET ? target : 0) | (effect & SETS_OTHER ? other : 0)) & ~zero,
        .sources = (effect & FROM_BASE ? base : 0) | (effect & FROM_OTHER ? other : 0),
        .reads_memory = effect & READS};
  }
  return (struct step){.flow = FLOW_ENDS};
}

/* An exclusive load and store are one atomic instruction. So the branch that tries them again makes
 * no loop, and an `add` between them is work. */
struct step arch_poll(const struct code *code, int at) {
  int index = (at - CODE_REACH) / INSTRUCTION;
  uint32_t word = word_at(code, index), before = word_at(code, index - 1);
  bool tries_again = word_is(before, 0x3fe00000, 0x08000000) /* stxr */ &&
                     word_is(word, 0x7f00001f, 0x35000000 | word_other(before)) /* cbnz */;
  bool counts = word_is(before, 0x3fe00000, 0x08400000) /* ldxr */ &&
                word_is(word, 0xff800000, 0x91000000) /* add */;
  if (tries_again || counts)
    return (struct step){.flow = counts ? FLOW_ENDS : FLOW_ON, INSTRUCTION};
  struct step step = word_flow(word);
  return step.flow == FLOW_ON ? spin_decode(word) : step;
}

/* Unless they build for Armv8.1, GCC and clang call a helper for each atomic instruction. The
 * helper checks whether the processor has the new instruction, and has the older sequence after a
 * `ret`. */
struct step arch_poll_in_helper(const struct code *code) {
  enum { NEWER = 3, LONGEST = 12 };
  for (int start = 1, returns = 0; start > -LONGEST && returns < 2; start--) {
    returns += start < 0 && word_at(code, start) == 0xd65f03c0;
    bool begins = word_is(word_at(code, start), 0x9f00001f, 0x90000010) /* adrp x16 */ &&
                  word_is(word_at(code, start + 1), 0xffc003ff, 0x39400210) /* ldrb w16 */;
    if (begins) return spin_decode(word_at(code, start + NEWER));
  }
  return (struct step){.flow = FLOW_ENDS};
}

#endif
