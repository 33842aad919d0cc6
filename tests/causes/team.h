/* A team of POSIX threads. */
#ifndef CAUSES_TEAM_H
#define CAUSES_TEAM_H

#include <pthread.h>
#include <stdatomic.h>

#include "work.h"

struct member {
  pthread_t thread;
  void (*job)(int id);
  int id;
};

static inline void *start_member(void *argument) {
  struct member *member = argument;
  member->job(member->id);
  return NULL;
}

static inline void start_team(struct member *team, int size, void (*job)(int id)) {
  for (int id = 0; id < size; id++) {
    team[id] = (struct member){.job = job, .id = id};
    require(pthread_create(&team[id].thread, NULL, start_member, &team[id]) == 0, "pthread_create");
  }
}

static inline void join_team(struct member *team, int size) {
  for (int id = 0; id < size; id++) pthread_join(team[id].thread, NULL);
}

static inline void run_team(int size, void (*job)(int id)) {
  struct member team[MAX_WORKERS];
  start_team(team, size, job);
  join_team(team, size);
}

/* The even part of the work. It is dealt out in small pieces, so that no thread ends early. */
static inline void advance_cells(int id) {
  enum { PIECES = 500 };
  static atomic_int taken;
  (void)id;
  while (taken++ < PIECES) WORK(even_seconds / PIECES);
}

#endif
