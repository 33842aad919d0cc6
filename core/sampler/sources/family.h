/* Makes ptrace hold the threads of one process, a family, in a safe order. The kernel addresses a
 * process's signal to its leader, and SIGCHLD to the child's parent. It drops an ignored signal
 * unless that addressee is traced, and then the signal may break any other thread's call. benchlua
 * can complete the calls of threads that it holds. So it holds an addressee only while every other
 * thread is held too, or is in a wait that no signal can harm. */
#pragma once

#include "../moment.h"

/* Groups the snapshots by process. Call it before the catchers get the moment. */
void family_gather(struct moment *moment);

/* Call it once for each snapshot, after its thread was looked at and perhaps interrupted. An
 * addressee reports before it is interrupted. */
void family_report(struct snapshot *snapshot);

/* Waits for the others' reports, and tells whether the addressee may be interrupted. */
bool family_covers(const struct snapshot *addressee);

/* Tells whether the others are to stay held for an addressee that has not stopped yet. */
bool family_still_waits_for(const struct snapshot *addressee, bool *was_blocked);

/* Notes that an addressee has stopped. One that was slow is spared for a while, so that it seldom
 * holds up the others. */
void family_note_stop(struct snapshot *addressee, int64_t since);

/* Notes that an addressee is no longer held, or will not be. */
void family_dismiss(struct snapshot *addressee);

/* Waits until a held thread may be let go, which is after its family's addressees. Returns false if
 * that has not come after `patience` nanoseconds. */
bool family_await_release(const struct snapshot *snapshot, int64_t patience);
