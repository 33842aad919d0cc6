#include "golang.h"

#include <stdlib.h>
#include <string.h>

#include "../code/unwind.h"

/* Reads one process's order from the table on top of the stack. */
static struct goroutines *golang_new_order(lua_State *L, int index, pid_t pid) {
  luaL_argcheck(L, lua_istable(L, -1), index, "bad goroutines");
  int order = lua_gettop(L);
  size_t count = lua_rawlen(L, order);
  lua_Integer status_at = bind_integer_field(L, order, "status_at", -1);
  lua_Integer thread_at = bind_integer_field(L, order, "thread_at", 0);
  luaL_argcheck(L, count <= GOROUTINES_MOST, index, "too many goroutines");
  luaL_argcheck(L, status_at >= 0 && status_at < GOROUTINE_RECORD, index, "bad status_at");
  struct goroutines *all = calloc(1, sizeof *all + count * sizeof *all->each);
  if (!all) return NULL;
  all->pid = pid;
  all->status_at = (int)status_at;
  all->thread_at = (int)thread_at;
  for (; all->count < count; lua_pop(L, 1)) {
    lua_rawgeti(L, order, (lua_Integer)all->count + 1);
    all->each[all->count++].address = lua_tointeger(L, -1);
  }
  return all;
}

bool golang_order(lua_State *L, int index, struct moment *moment) {
  if (!lua_istable(L, index)) return true;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    struct goroutines *all = golang_new_order(L, index, (pid_t)lua_tointeger(L, -2));
    if (!all) return false;
    all->next = moment->goroutines;
    moment->goroutines = all;
    for (size_t i = 0; i < moment->count; i++) {
      if (moment->snapshots[i].task->pid == all->pid) moment->snapshots[i].goroutines = all;
    }
  }
  return true;
}

static void golang_set_trace(lua_State *L, const struct goroutine *goroutine, struct space *space,
                             struct sites *sites) {
  struct snapshot snapshot = {
      .stack = goroutine->stack, .stack_start = goroutine->sp, .stack_size = goroutine->stack_size};
  registers_set(&snapshot.registers, REGISTER_PC, goroutine->pc);
  registers_set(&snapshot.registers, REGISTER_STACK, goroutine->sp);
  struct trace trace;
  unwind(space, sites, &snapshot, NULL, &trace);
  bind_set_bytes(L, "sites", trace.sites, trace.count * sizeof *trace.sites);
  bind_set_flag(L, "whole", trace.whole);
}

int golang_push(lua_State *L, const struct moment *moment, pid_t pid, struct space *space,
                struct sites *sites) {
  struct goroutines *all = moment ? moment->goroutines : NULL;
  while (all && all->pid != pid) all = all->next;
  /* If no catcher has copied them, no thread has run, so it is not too late. */
  goroutines_copy(all, pid);
  if (!all || !all->done) return 0;
  lua_createtable(L, (int)all->count, 0);
  for (size_t i = 0; i < all->count; i++) {
    const struct goroutine *each = &all->each[i];
    if (!each->lives) continue;
    lua_createtable(L, 0, 4);
    bind_set_integer(L, "low", (lua_Integer)each->low);
    bind_set_integer(L, "high", (lua_Integer)each->high);
    bind_set_flag(L, "is_ready", each->is_ready);
    if (each->thread) bind_set_integer(L, "thread", (lua_Integer)each->thread);
    if (each->stack_size) golang_set_trace(L, each, space, sites);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}
