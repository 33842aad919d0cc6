/* The threads of one process at one moment, which ptrace must take in the right order.
 * A signal for a process is addressed to its leader, and SIGCHLD to the child's parent. The kernel
 * drops one that is ignored, unless that addressee is traced: then it may break any other thread's
 * call. A thread that is held gets its call completed. So an addressee is held only while every
 * other thread is held too, or is in a wait that no signal can harm. */
#pragma once

#include "../moment.h"

/* Before the catchers get the moment. */
void family_gather(struct moment *moment);

/* Once for each snapshot, when its thread has been looked at, and interrupted if it is to be. An
 * addressee comes before that. */
void family_report(struct snapshot *snapshot);

/* Waits for the others' reports, and tells whether the addressee may be interrupted. */
bool family_covers(const struct snapshot *addressee);

/* Now and then, while it does not stop: whether the others are to stay held for it. */
bool family_still_waits_for(const struct snapshot *addressee, bool *was_blocked);

/* When it has stopped. One that is slow to do so would otherwise hold up the others too often. */
void family_note_stop(struct snapshot *addressee, int64_t since);

/* When an addressee is no longer held, or will not be. */
void family_dismiss(struct snapshot *addressee);

/* Waits until a thread that is held need not cover an addressee any longer. */
void family_await_release(const struct snapshot *snapshot);
