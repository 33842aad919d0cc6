#include "family.h"

#include "../../clock.h"
#include "guard.h"

/* An addressee waits this long for the catchers to wake, and a little more for each thread. */
#define LONGEST_MEETING MILLISECOND
#define ONE_LOOK (MILLISECOND / 100)

/* An addressee mostly stops within this time. */
#define PROMPT_STOP (MILLISECOND / 10)

/* An addressee is left alone for so many times as long as the others were last held for it. */
enum { SPARE_RATIO = 20 };

void family_gather(struct moment *moment) {
  for (size_t i = 0; i < moment->count; i++) {
    struct snapshot *each = &moment->snapshots[i], *kin = each;
    while (kin > moment->snapshots && kin[-1].task->pid != each->task->pid) kin--;
    each->family = kin > moment->snapshots ? kin[-1].family : &each->own_family;
    each->family->non_leaders += each->task->tid != each->task->pid;
    each->family->unreported++;
  }
}

static bool family_is_safe(const struct snapshot *snapshot) {
  if (snapshot->awaited || snapshot->seen == SEEN_GONE) return true;
  if (snapshot->is_addressee) return clock_now() >= snapshot->history.spared_until;
  bool sleeps = snapshot->seen == SEEN_BLOCKED && snapshot->stat.state == 'S';
  bool stays = snapshot->seen == SEEN_SAME || (sleeps && snapshot->history.looks_in_wait > 0);
  bool minds = snapshot->risk && !(snapshot->caution & CAUTION_RETRIES);
  return stays && !minds && !(snapshot->caution & CAUTION_FRAGILE);
}

void family_report(struct snapshot *snapshot) {
  struct family *family = snapshot->family;
  family->addressees += snapshot->is_addressee;
  family->held += snapshot->awaited;
  if (!family_is_safe(snapshot)) family->is_exposed = true;
  family->unreported--;
}

/* It spins, since a sleep would let the thread that this catcher has preempted run ahead. */
static void family_await_reports(const struct family *family) {
  int64_t deadline = clock_now() + LONGEST_MEETING + (int64_t)family->non_leaders * ONE_LOOK;
  while (family->unreported > 0 && !family->is_exposed && clock_now() < deadline) continue;
}

bool family_covers(const struct snapshot *addressee) {
  const struct family *family = addressee->family;
  if (addressee->stat.threads > family->non_leaders + 1) return false;
  family_await_reports(family);
  return family->unreported == 0 && !family->is_exposed;
}

/* An addressee that only queues for a CPU is waited for, since the others might have had to queue
 * as long. */
bool family_still_waits_for(const struct snapshot *addressee, bool *was_blocked) {
  struct task_stat now;
  bool lives = task_stat(addressee->task, &now);
  bool is_blocked = lives && now.state != 'R' && now.state != 't';
  bool is_in_long_call = lives && now.system_ticks > addressee->stat.system_ticks + 1;
  if (!lives || is_in_long_call || (is_blocked && *was_blocked))
    addressee->family->is_overdue = true;
  *was_blocked = is_blocked;
  return !addressee->family->is_overdue;
}

void family_note_stop(struct snapshot *addressee, int64_t since) {
  int64_t now = clock_now();
  if (addressee->family->held > 0)
    addressee->history.spared_until = now + SPARE_RATIO * (now - since);
}

void family_dismiss(struct snapshot *addressee) {
  if (!addressee->is_addressee) return;
  addressee->is_addressee = false;
  addressee->family->addressees--;
}

bool family_await_release(const struct snapshot *snapshot, int64_t patience) {
  struct family *family = snapshot->family;
  family_await_reports(family);
  if (family->unreported > 0) family->is_exposed = true; /* for an addressee that comes late */
  int64_t began = clock_now();
  while (family->addressees > 0 && !family->is_overdue) {
    int64_t waited = clock_now() - began;
    if (waited > patience) return false;
    if (waited > PROMPT_STOP) clock_pause(PROMPT_STOP);
  }
  return true;
}
