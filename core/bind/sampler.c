/* The stack sampler. A stack travels as a string of site ids, and is named only on request. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "../stacks/catcher.h"
#include "../stacks/names.h"
#include "../stacks/unwind.h"
#include "bind.h"

#define CLASS "benchlua.sampler"
#define TASK "benchlua.task"
#define SPACE "benchlua.space"

struct sampler {
  bool open;
  struct catchers catchers;
  struct sites sites;
  struct moment *moment;
  int64_t moments;
};

static void sampler_set_text(lua_State *L, const char *key, const char *text) {
  lua_pushstring(L, text);
  lua_setfield(L, -2, key);
}

static void sampler_set_flag(lua_State *L, const char *key, bool flag) {
  if (!flag) return;
  lua_pushboolean(L, true);
  lua_setfield(L, -2, key);
}

static void *sampler_new_object(lua_State *L, size_t size, const char *class, int values) {
  void *object = memset(lua_newuserdatauv(L, size, values), 0, size);
  luaL_setmetatable(L, class);
  return object;
}

static int sampler_new(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  struct sampler *sampler = sampler_new_object(L, sizeof *sampler, CLASS, 0);
  sampler->catchers.options.stacks = ARCH_SUPPORTED && bind_boolean_field(L, 1, "stacks");
  sampler->catchers.options.finish_calls = bind_boolean_field(L, 1, "finish_calls");
  sampler->open = true;
  return 1;
}

static struct sampler *sampler_check(lua_State *L) {
  struct sampler *sampler = luaL_checkudata(L, 1, CLASS);
  luaL_argcheck(L, sampler->open, 1, "closed sampler");
  return sampler;
}

static int sampler_close(lua_State *L) {
  struct sampler *sampler = luaL_checkudata(L, 1, CLASS);
  catchers_close(&sampler->catchers);
  moment_release(sampler->moment);
  sites_close(&sampler->sites);
  *sampler = (struct sampler){0};
  return 0;
}

static int sampler_new_space(lua_State *L) {
  sampler_new_object(L, sizeof(struct space), SPACE, 0);
  return 1;
}

static int sampler_close_space(lua_State *L) {
  space_close(luaL_checkudata(L, 1, SPACE));
  return 0;
}

static int sampler_new_task(lua_State *L) {
  pid_t pid = (pid_t)luaL_checkinteger(L, 1), tid = (pid_t)luaL_checkinteger(L, 2);
  bool keep_files = lua_toboolean(L, 3);
  struct task **task = sampler_new_object(L, sizeof(struct task *), TASK, 0);
  *task = task_open(pid, tid, keep_files);
  return *task ? 1 : 0;
}

static int sampler_close_task(lua_State *L) {
  struct task **task = luaL_checkudata(L, 1, TASK);
  task_release(*task);
  *task = NULL;
  return 0;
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
    moment->snapshots[i].task = *(struct task **)lua_touserdata(L, -1);
    moment->snapshots[i].task->owners++;
    lua_pop(L, 1);
  }
  sampler->moments++;
  int error = catchers_order(&sampler->catchers, moment);
  if (error) return bind_failure(L, error, "cannot start a thread");
  lua_pushboolean(L, true);
  return 1;
}

static int sampler_ready(lua_State *L) {
  struct sampler *sampler = sampler_check(L);
  lua_pushboolean(L, sampler->moment && moment_is_ready(sampler->moment));
  return 1;
}

static void sampler_set_trace(lua_State *L, struct sampler *sampler, struct space *space,
                              const struct snapshot *snapshot) {
  if (!snapshot->registers.known) return;
  if (!space_prepare(space, snapshot->task, snapshot->stat.program, sampler->moments)) return;
  struct trace trace;
  unwind(space, &sampler->sites, snapshot, &trace);
  snapshot->task->history.top = trace.top;
  lua_pushlstring(L, (const char *)trace.sites, trace.count * sizeof *trace.sites);
  lua_setfield(L, -2, "sites");
  sampler_set_flag(L, "generated", space->generated != NULL);
  sampler_set_flag(L, "whole", trace.whole);
  sampler_set_flag(L, "spins", trace.spins && snapshot->seen == SEEN_RUNNING);
}

static int sampler_snapshot(lua_State *L) {
  static const char *const seen[] = {"gone", "same", "blocked", "running", "held"};
  struct sampler *sampler = sampler_check(L);
  size_t index = (size_t)luaL_checkinteger(L, 2) - 1;
  luaL_argcheck(L, sampler->moment && index < sampler->moment->count, 2, "no such task");
  struct space *space = luaL_checkudata(L, 3, SPACE);
  const struct snapshot *snapshot = &sampler->moment->snapshots[index];
  if (!snapshot->done) {
    snapshot->task->history.blocked = 0;
    lua_pushliteral(L, "late");
    return 1;
  }
  snapshot->task->history = snapshot->history;
  lua_pushstring(L, seen[snapshot->seen]);
  if (snapshot->seen != SEEN_BLOCKED && snapshot->seen != SEEN_RUNNING) return 1;
  lua_createtable(L, 0, 8);
  sampler_set_text(L, "name", snapshot->stat.name);
  if (snapshot->stat.program) bind_set_integer(L, "program", (lua_Integer)snapshot->stat.program);
  if (snapshot->error) bind_set_integer(L, "error", snapshot->error);
  if (snapshot->call >= 0) {
    const char *name = arch_call_name(snapshot->call);
    lua_pushfstring(L, name ? "%s" : "%s%d", name ? name : "", (int)snapshot->call);
    lua_setfield(L, -2, "call");
  }
  if (snapshot->seen == SEEN_BLOCKED) {
    sampler_set_text(L, "state", (char[]){snapshot->stat.state, '\0'});
    sampler_set_text(L, "wchan", snapshot->wchan);
    sampler_set_text(L, "syscall", snapshot->syscall);
  }
  sampler_set_trace(L, sampler, space, snapshot);
  return 2;
}

static void sampler_set_sources(lua_State *L, struct binary *binary, uint64_t address) {
  struct source sources[MOST_INLINED];
  int count = lines_find(binary, address, sources);
  for (int i = 0; i < count; i++) {
    lua_newtable(L);
    sampler_set_text(L, "name", sources[i].name);
    sampler_set_text(L, "file", sources[i].file);
    sampler_set_text(L, "folder", sources[i].folder);
    sampler_set_flag(L, "is_fortran", sources[i].is_fortran);
    if (sources[i].line > 0) bind_set_integer(L, "line", sources[i].line);
    lua_rawseti(L, -2, i + 1);
  }
}

static int sampler_describe(lua_State *L) {
  struct sampler *sampler = sampler_check(L);
  size_t index = (size_t)luaL_checkinteger(L, 2) - 1;
  luaL_argcheck(L, index < sampler->sites.count, 2, "no such site");
  const struct site *site = sampler->sites.list[index];
  struct binary *binary = site->binary;
  lua_newtable(L);
  sampler_set_text(L, "path", binary->path);
  sampler_set_flag(L, "is_return", site->is_return);
  if (binary->pid) bind_set_integer(L, "pid", binary->pid);
  if (site->address) bind_set_integer(L, "address", (lua_Integer)site->address);
  if (!site->address || !binary->elf || !binary_is_unchanged(binary)) return 1;
  uint64_t address = site->address - site->is_return, start, end;
  const char *symbol = symbols_function(binary, address, &start);
  sampler_set_text(L, "symbol", symbol);
  if (symbol || binary_function(binary, address, &start, &end)) {
    bind_set_integer(L, "start", (lua_Integer)start);
  }
  sampler_set_text(L, "calls", symbols_target(binary, site->call));
  sampler_set_sources(L, binary, address);
  if (site->call.kind == JUMP_DIRECT && symbols_function(binary, site->call.target, &start)) {
    lua_newtable(L);
    bind_set_integer(L, "start", (lua_Integer)start);
    sampler_set_sources(L, binary, start);
    lua_setfield(L, -2, "callee");
  }
  return 1;
}

static int sampler_cpu_time(lua_State *L) {
  bind_push_seconds(L, catchers_cpu_time(&sampler_check(L)->catchers));
  return 1;
}

static int sampler_demangle(lua_State *L) {
  luaL_Buffer buffer;
  enum { LONGEST = 16384 };
  const char *mangled = luaL_checkstring(L, 1);
  char *space = luaL_buffinitsize(L, &buffer, LONGEST); /* first, as it may raise */
  char *name = symbols_demangle(mangled);
  size_t size = name ? strlen(name) : LONGEST;
  if (size < LONGEST) memcpy(space, name, size + 1);
  free(name);
  luaL_pushresultsize(&buffer, size < LONGEST ? size : 0);
  return size < LONGEST;
}

static int sampler_obstacle(lua_State *L) {
  lua_pushstring(L, !ARCH_SUPPORTED ? "processor" : seize_is_filtered() ? "seccomp" : NULL);
  return 1;
}

static int sampler_call_name(lua_State *L) {
  lua_pushstring(L, arch_call_name(luaL_checkinteger(L, 1)));
  return 1;
}

void bind_sampler(lua_State *L) {
  static const luaL_Reg none[] = {{0}};
  static const luaL_Reg methods[] = {{"order", sampler_order},       {"ready", sampler_ready},
                                     {"snapshot", sampler_snapshot}, {"describe", sampler_describe},
                                     {"cpu_time", sampler_cpu_time}, {0}};
  static const luaL_Reg functions[] = {{"sampler", sampler_new},
                                       {"sampler_task", sampler_new_task},
                                       {"sampler_space", sampler_new_space},
                                       {"sampler_obstacle", sampler_obstacle},
                                       {"call_name", sampler_call_name},
                                       {"demangle", sampler_demangle},
                                       {0}};
  bind_class(L, CLASS, methods, sampler_close);
  bind_class(L, TASK, none, sampler_close_task);
  bind_class(L, SPACE, none, sampler_close_space);
  luaL_setfuncs(L, functions, 0);
}
