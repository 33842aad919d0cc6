/* Interrupts, and a wait that they wake. Every thread counts its own: the main thread gets
 * SIGINT, SIGTERM and SIGHUP, and any other what interrupt_send gives it. */
#pragma once

#include <pthread.h>
#include <stdint.h>

/* Call this once, from the main thread. */
void interrupt_catch_signals(void);

/* `notify` is called inside the signal handler, on this thread. Returns 0 or an errno. */
int interrupt_attach(void (*notify)(void));
void interrupt_detach(void);

void interrupt_send(pthread_t thread);
int interrupt_count(void);
int interrupt_first_signal(void);

/* Returns a count that grows when the process was stopped and continued. Only the main thread may
 * call it. */
int interrupt_stops(void);

enum wake { WAKE_READABLE, WAKE_DEADLINE, WAKE_INTERRUPT };

/* Sleeps until the monotonic deadline, an interrupt, or input on `fd` (-1 for none). */
enum wake interrupt_wait(int fd, int64_t deadline);
