/* The host's end of a supervisor. Functions that can fail return 0 or an errno. */
#pragma once

#include "order.h"

struct process {
  int socket; /* -1 when closed */
  pid_t child;
  struct report report; /* the latest */
  struct process *next;
};

/* This descriptor stays open on /dev/null for as long as benchlua runs. */
extern int process_null_device;

int process_open(struct process *process);
int process_start(struct process *process, const struct order *order, const char *body,
                  const int *streams);
void process_signal(struct process *process, enum order_kind kind);

/* Reads one report. False when the supervisor is gone. */
bool process_receive(struct process *process);

/* Stops what still runs and waits for it. Safe to call twice. */
void process_close(struct process *process);

/* At exit, does the same for the supervisors of all threads, abandoned ones included. */
void process_finish_all(void);
