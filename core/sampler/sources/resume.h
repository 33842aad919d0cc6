/* Hides a ptrace stop from the system call that it broke into. */
#pragma once

#include "source.h"

/* A list of the transfers whose rest is being done. */
struct transfer;

/* A thread in a ptrace stop. */
struct stop {
  const struct task *task;
  int status; /* as waitid gives it */
  struct system_call call;
  uint64_t pc;
  enum risk risk;
  int signal;   /* to pass on when it is let go */
  bool noticed; /* the program can tell that it was stopped */
};

/* Takes a thread's first stop, and any later one. Returns true if the thread has been set going,
 * and will stop again; else it is ready to be let go. */
bool resume_call(struct transfer **transfers, struct stop *stop, bool is_leaving);

/* Makes each transfer end with what it has. */
void resume_break_off(const struct transfer *transfers);
void resume_free(struct transfer *transfers);
