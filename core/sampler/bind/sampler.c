/* The stack sampler. A stack travels as a string of site ids, and is named only on request. */
#include "sampler.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "../catcher.h"
#include "../code/unwind.h"
#include "golang.h"
#include "handles.h"
#include "names.h"

#define CLASS "benchlua.sampler"

struct sampler {
  struct catchers catchers;
  struct sites sites;
  struct names *names;
  struct moment *moment;
  int64_t moments;
};

static const struct source_kind *sampler_check_source(lua_State *L) {
  static const struct source_kind *const kinds[] = {&SOURCE_PERF, &SOURCE_PTRACE, &SOURCE_BLOCKED,
                                                    &SOURCE_STATES, NULL};
  const char *name = luaL_checkstring(L, 1);
  const struct source_kind *const *kind = kinds;
  while (*kind && strcmp((*kind)->name, name) != 0) kind++;
  luaL_argcheck(L, *kind, 1, "no such source");
  return *kind;
}

static int sampler_new(lua_State *L) {
  const struct source_kind *kind = sampler_check_source(L);
  struct sampler *sampler = bind_new_object(L, CLASS, sizeof *sampler);
  sampler->catchers.source = source_open(kind);
  return sampler->catchers.source ? 1 : bind_failure(L, errno, "cannot sample");
}

static struct sampler *sampler_check(lua_State *L) {
  struct sampler *sampler = luaL_checkudata(L, 1, CLASS);
  luaL_argcheck(L, sampler->catchers.source, 1, "closed sampler");
  return sampler;
}

static int sampler_close(lua_State *L) {
  struct sampler *sampler = luaL_checkudata(L, 1, CLASS);
  catchers_close(&sampler->catchers);
  moment_release(sampler->moment);
  names_free(sampler->names);
  sites_close(&sampler->sites);
  lua_pushinteger(L, sampler->catchers.source ? sampler->catchers.source->disturbed : 0);
  source_release(sampler->catchers.source);
  *sampler = (struct sampler){0};
  return 1;
}

static int sampler_order(lua_State *L) {
  struct sampler *sampler = sampler_check(L);
  luaL_checktype(L, 2, LUA_TTABLE);
  int64_t time = bind_to_nanoseconds(L, 3);
  size_t count = lua_rawlen(L, 2);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, 2, (lua_Integer)i + 1);
    struct task **task = luaL_testudata(L, -1, TASK);
    luaL_argcheck(L, task && *task, 2, "not a list of open tasks");
    lua_pop(L, 1);
  }
  moment_release(sampler->moment);
  struct moment *moment = sampler->moment = moment_new(count, time);
  if (!moment) return bind_failure(L, errno, "cannot sample");
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, 2, (lua_Integer)i + 1);
    moment_set_task(moment, i, *(struct task **)lua_touserdata(L, -1));
    lua_pop(L, 1);
  }
  if (!golang_order(L, 4, moment)) return bind_failure(L, ENOMEM, "cannot sample");
  sampler->moments++;
  struct source *source = sampler->catchers.source;
  if (source->kind->prepare) source->kind->prepare(source, moment);
  int error = catchers_order(&sampler->catchers, moment);
  if (error) return bind_failure(L, error, "cannot start a thread");
  lua_pushboolean(L, true);
  return 1;
}

static int sampler_ready(lua_State *L) {
  struct sampler *sampler = sampler_check(L);
  struct moment *moment = sampler->moment;
  luaL_argcheck(L, moment, 1, "nothing was ordered");
  for (size_t i = 0; i < moment->count; i++) {
    struct snapshot *snapshot = &moment->snapshots[i];
    if (!snapshot->deferred) continue;
    snapshot->done = snapshot_is_dormant(snapshot);
    snapshot->deferred = false;
  }
  int error = catchers_order(&sampler->catchers, moment);
  if (error) return bind_failure(L, error, "cannot start a thread");
  lua_pushboolean(L, moment_is_ready(moment));
  lua_pushinteger(L, sampler->catchers.source->disturbed);
  return 2;
}

static void sampler_push_stop(lua_State *L, const struct trace *trace) {
  const struct registers *registers = &trace->registers;
  lua_createtable(L, 0, 6);
  bind_set_integer(L, "pc", (lua_Integer)registers->values[REGISTER_PC]);
  bind_set_integer(L, "sp", (lua_Integer)registers->values[REGISTER_STACK]);
  if (registers_have(registers, REGISTER_FRAME)) {
    bind_set_integer(L, "fp", (lua_Integer)registers->values[REGISTER_FRAME]);
  }
  bind_set_flag(L, "is_generated", trace->stop->binary->pid);
  if (trace->stop->is_return) return;
  if (ARCH_HAS_LINK_REGISTER && registers_have(registers, REGISTER_RETURN)) {
    bind_set_integer(L, "link",
                     (lua_Integer)arch_plain_address(registers->values[REGISTER_RETURN]));
  }
  bind_set_bytes(L, "registers", registers->values, sizeof registers->values);
}

static void sampler_set_sites(lua_State *L, const struct trace *trace) {
  bind_set_bytes(L, "sites", trace->sites, trace->count * sizeof *trace->sites);
  bind_set_flag(L, "whole", trace->whole);
  if (!trace->stop) return;
  sampler_push_stop(L, trace);
  lua_setfield(L, -2, "stop");
}

/* Returns the system call that a running thread has just made. */
static long sampler_set_trace(lua_State *L, struct sampler *sampler, struct space *space,
                              const struct snapshot *snapshot) {
  if (!snapshot->registers.known) return NO_CALL;
  if (!space_prepare(space, snapshot->task, snapshot->stat.program, sampler->moments)) {
    return NO_CALL;
  }
  struct trace trace;
  unwind(space, &sampler->sites, snapshot, NULL, &trace);
  snapshot->task->history.stack_top = trace.top;
  snapshot->task->history.interrupted = trace.interrupted;
  snapshot->task->history.was_short = trace.is_short;
  /* The stack of a wait is copied only once, unless the copy was too short. */
  if (trace.is_short && !snapshot->history.was_short) snapshot->task->history.looks_in_wait = 0;
  sampler_set_sites(L, &trace);
  if (snapshot->links) bind_set_bytes(L, "links", snapshot->links, snapshot->links_size);
  bind_set_integer(L, "pointer", (lua_Integer)snapshot->registers.values[REGISTER_STACK]);
  bind_set_integer(L, "files", space->opened);
  bind_set_flag(L, "generated", space->generated != NULL);
  bind_set_flag(L, "spins", trace.spins && snapshot->seen == SEEN_RUNNING);
  if (snapshot->seen != SEEN_RUNNING) return NO_CALL;
  return arch_last_call(&snapshot->registers, trace.system_call);
}

static const struct snapshot *sampler_check_snapshot(lua_State *L, const struct sampler *sampler) {
  size_t index = (size_t)luaL_checkinteger(L, 2) - 1;
  luaL_argcheck(L, sampler->moment && index < sampler->moment->count, 2, "no such task");
  return &sampler->moment->snapshots[index];
}

static int sampler_snapshot(lua_State *L) {
  static const char *const seen[] = {"gone", "same", "blocked", "running", "held"};
  static const char *const spared[] = {NULL, "call", "waits", "signals", "sanitizer", "memory"};
  static const char *const risks[] = {NULL, "restart", "undo", "cut", "loss"};
  struct sampler *sampler = sampler_check(L);
  const struct snapshot *snapshot = sampler_check_snapshot(L, sampler);
  struct space *space = luaL_checkudata(L, 3, SPACE);
  if (!snapshot->done) {
    snapshot->task->history.looks_in_wait = 0;
    lua_pushliteral(L, "late");
    return 1;
  }
  snapshot->task->history = snapshot->history;
  lua_pushstring(L, seen[snapshot->seen]);
  if (snapshot->seen != SEEN_BLOCKED && snapshot->seen != SEEN_RUNNING) return 1;
  lua_createtable(L, 0, 8);
  bind_set_text(L, "name", snapshot->stat.name);
  if (snapshot->stat.program) bind_set_integer(L, "program", (lua_Integer)snapshot->stat.program);
  if (snapshot->error) bind_set_integer(L, "error", snapshot->error);
  if (snapshot->spared) bind_set_text(L, "spared", spared[snapshot->spared]);
  if (snapshot->risk) bind_set_text(L, "risk", risks[snapshot->risk]);
  bind_set_flag(L, "woken", snapshot->woken);
  bind_set_flag(L, "met_signal", snapshot->met_signal);
  long last = sampler_set_trace(L, sampler, space, snapshot);
  bool is_perf = sampler->catchers.source->kind == &SOURCE_PERF;
  bind_set_flag(L, "kernel", snapshot->in_kernel || (is_perf && last != NO_CALL));
  long call =
      snapshot->call.number >= 0 && !snapshot->call.is_unreadable ? snapshot->call.number : last;
  if (call >= 0) {
    const char *name = arch_call_name(call);
    char number[24];
    snprintf(number, sizeof number, "%ld", call);
    bind_set_text(L, "call", name ? name : number);
  }
  if (snapshot->seen == SEEN_BLOCKED) {
    bind_set_text(L, "state", (char[]){snapshot->stat.state, '\0'});
    bind_set_text(L, "wchan", snapshot->wchan);
    bind_set_text(L, "syscall", snapshot->syscall);
  }
  return 2;
}

static int sampler_unwind(lua_State *L) {
  struct sampler *sampler = sampler_check(L);
  const struct snapshot *snapshot = sampler_check_snapshot(L, sampler);
  luaL_argcheck(L, snapshot->done, 2, "not caught yet");
  struct space *space = luaL_checkudata(L, 3, SPACE);
  struct registers caller = {0};
  if (lua_istable(L, 4)) {
    registers_set(&caller, REGISTER_PC, bind_integer_field(L, 4, "pc", 0));
    registers_set(&caller, REGISTER_STACK, bind_integer_field(L, 4, "sp", 0));
    uint64_t frame = bind_integer_field(L, 4, "fp", 0);
    if (frame) registers_set(&caller, REGISTER_FRAME, frame);
  }
  struct trace trace;
  unwind(space, &sampler->sites, snapshot, caller.known ? &caller : NULL, &trace);
  struct task_history *history = &snapshot->task->history;
  if (trace.top > history->stack_top) history->stack_top = trace.top;
  history->was_short |= trace.is_short;
  lua_createtable(L, 0, 2);
  sampler_set_sites(L, &trace);
  return 1;
}

static int sampler_word(lua_State *L) {
  const struct snapshot *snapshot = sampler_check_snapshot(L, sampler_check(L));
  uint64_t value;
  if (!snapshot->done || !unwind_read(snapshot, luaL_checkinteger(L, 3), &value)) return 0;
  lua_pushinteger(L, (lua_Integer)value);
  return 1;
}

static int sampler_goroutines(lua_State *L) {
  struct sampler *sampler = sampler_check(L);
  pid_t pid = (pid_t)luaL_checkinteger(L, 2);
  return golang_push(L, sampler->moment, pid, luaL_checkudata(L, 3, SPACE), &sampler->sites);
}

static int sampler_describe(lua_State *L) {
  struct sampler *sampler = sampler_check(L);
  size_t index = (size_t)luaL_checkinteger(L, 2) - 1;
  luaL_argcheck(L, index < sampler->sites.count, 2, "no such site");
  names_push_site(L, &sampler->names, sampler->sites.list[index]);
  return 1;
}

static int sampler_cpu_time(lua_State *L) {
  int64_t busiest;
  bind_push_seconds(L, catchers_cpu_time(&sampler_check(L)->catchers, &busiest));
  bind_push_seconds(L, busiest);
  return 2;
}

static int sampler_obstacle(lua_State *L) {
  int error = source_obstacle(sampler_check_source(L));
  lua_pushstring(L, !error ? NULL : !ARCH_SUPPORTED ? "processor" : strerror(error));
  return 1;
}

void bind_sampler(lua_State *L) {
  static const luaL_Reg methods[] = {{"order", sampler_order},
                                     {"ready", sampler_ready},
                                     {"snapshot", sampler_snapshot},
                                     {"describe", sampler_describe},
                                     {"unwind", sampler_unwind},
                                     {"word", sampler_word},
                                     {"cpu_time", sampler_cpu_time},
                                     {"goroutines", sampler_goroutines},
                                     {0}};
  static const luaL_Reg functions[] = {
      {"sampler", sampler_new}, {"sampler_obstacle", sampler_obstacle}, {0}};
  bind_class(L, CLASS, methods, sampler_close);
  luaL_setfuncs(L, functions, 0);
  bind_handles(L);
  bind_names(L);
}
