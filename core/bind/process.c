/* Supervisors, and the trees under them. */
#include "../process.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../clock.h"
#include "../interrupt.h"
#include "../tree.h"
#include "bind.h"

#define CLASS "benchlua.supervisor"

static struct process *supervisor_check(lua_State *L) {
  struct process *process = luaL_checkudata(L, 1, CLASS);
  luaL_argcheck(L, process->socket >= 0, 1, "closed supervisor");
  return process;
}

static int supervisor_new(lua_State *L) {
  struct process *process = bind_new_object(L, CLASS, sizeof *process);
  process->socket = -1;
  int error = process_open(process);
  if (error) return bind_failure(L, error, "cannot start a supervisor");
  lua_pushinteger(L, process->report.root);
  return 2;
}

/* The stack slots of supervisor_start. */
enum { OPTIONS = 2, ARGUMENTS, VARIABLES, FOLDER, USER, GROUPS };

static uint32_t supervisor_add_groups(lua_State *L, luaL_Buffer *body) {
  uint32_t count = lua_isnil(L, GROUPS) ? 0 : (uint32_t)luaL_len(L, GROUPS);
  for (uint32_t i = 1; i <= count; i++) {
    lua_geti(L, GROUPS, i);
    gid_t group = (gid_t)lua_tointeger(L, -1);
    lua_pop(L, 1);
    luaL_addlstring(body, (const char *)&group, sizeof group);
  }
  return count;
}

/* Takes the string on top of the stack. */
static void supervisor_add_string(lua_State *L, luaL_Buffer *body) {
  size_t size;
  const char *text = luaL_checklstring(L, -1, &size);
  if (strlen(text) != size) luaL_error(L, "a command cannot hold a zero byte");
  luaL_addvalue(body);
  luaL_addchar(body, '\0');
}

static uint32_t supervisor_add_list(lua_State *L, luaL_Buffer *body, int list) {
  uint32_t count = (uint32_t)luaL_len(L, list);
  for (uint32_t i = 1; i <= count; i++) {
    lua_geti(L, list, i);
    supervisor_add_string(L, body);
  }
  return count;
}

static bool supervisor_overridden(const char *variable, const char *overrides, uint32_t count) {
  size_t length = strcspn(variable, "=") + 1;
  for (uint32_t i = 0; i < count; i++, overrides += strlen(overrides) + 1) {
    if (strncmp(variable, overrides, length) == 0) return true;
  }
  return false;
}

static uint32_t supervisor_add_environment(lua_State *L, luaL_Buffer *body) {
  size_t start = luaL_bufflen(body);
  uint32_t overrides = supervisor_add_list(L, body, VARIABLES), count = overrides;
  for (char **variable = environ; *variable; variable++) {
    if (supervisor_overridden(*variable, luaL_buffaddr(body) + start, overrides)) continue;
    luaL_addlstring(body, *variable, strlen(*variable) + 1);
    count++;
  }
  return count;
}

static const char *const stream_names[] = {"stdin", "stdout", "stderr"};

static void supervisor_read_trim(lua_State *L, struct order *order) {
  if (lua_getfield(L, OPTIONS, "trim") != LUA_TTABLE) return;
  int trim = lua_gettop(L);
  for (int i = 0; i < STANDARD_STREAMS; i++) {
    order->is_trimmed[i] = bind_boolean_field(L, trim, stream_names[i]);
  }
  order->trim.keep = bind_integer_field(L, trim, "keep", 0);
  order->trim.room = bind_integer_field(L, trim, "room", 0);
  lua_getfield(L, trim, "gap");
  order->trim.gap = bind_to_nanoseconds(L, -1);
}

static void supervisor_read_settings(lua_State *L, struct order *order, int *streams) {
  supervisor_read_trim(L, order);
  for (int i = 0; i < STANDARD_STREAMS; i++) {
    bool given = lua_getfield(L, OPTIONS, stream_names[i]) != LUA_TNIL;
    streams[i] = given ? bind_descriptor(L, -1) : process_null_device;
  }
  lua_getfield(L, OPTIONS, "timeout");
  order->timeout = bind_to_nanoseconds(L, -1);
  lua_getfield(L, OPTIONS, "grace");
  order->grace = bind_to_nanoseconds(L, -1);
  order->first_signal = bind_boolean_field(L, OPTIONS, "terminate") ? SIGTERM : SIGINT;
  order->announce = bind_boolean_field(L, OPTIONS, "announce");
  order->linger = bind_boolean_field(L, OPTIONS, "linger");
  order->pin = lua_getfield(L, OPTIONS, "cpus") == LUA_TTABLE;
  if (order->pin) bind_to_cpus(L, -1, &order->cpus);
  lua_settop(L, OPTIONS);
}

static int supervisor_start(lua_State *L) {
  struct process *process = supervisor_check(L);
  struct order order = {.kind = ORDER_START};
  int streams[STANDARD_STREAMS];
  supervisor_read_settings(L, &order, streams);
  lua_getfield(L, OPTIONS, "argv");
  lua_getfield(L, OPTIONS, "variables");
  lua_getfield(L, OPTIONS, "folder");
  order.switch_user = lua_getfield(L, OPTIONS, "user") == LUA_TTABLE;
  if (order.switch_user) {
    order.uid = (uid_t)bind_integer_field(L, USER, "uid", -1);
    order.gid = (gid_t)bind_integer_field(L, USER, "gid", -1);
    lua_getfield(L, USER, "groups");
  }
  lua_settop(L, GROUPS);

  luaL_Buffer body;
  luaL_buffinit(L, &body);
  order.group_count = supervisor_add_groups(L, &body);
  lua_pushvalue(L, FOLDER);
  supervisor_add_string(L, &body);
  order.argument_count = supervisor_add_list(L, &body, ARGUMENTS);
  luaL_argcheck(L, order.argument_count > 0, OPTIONS, "empty command");
  order.variable_count = supervisor_add_environment(L, &body);
  order.body_size = (uint32_t)luaL_bufflen(&body);
  errno = process_start(process, &order, luaL_buffaddr(&body), streams);
  return luaL_fileresult(L, errno == 0, "the supervisor");
}

/* Names the signals that can kill, and gives NULL for a real-time one. glibc has sigabbrev_np only
 * from 2.32. */
static const char *supervisor_signal_name(int number) {
#define N(name) [SIG##name] = #name
  /* clang-format off */
  static const char *const names[NSIG] = {
      N(HUP), N(INT), N(QUIT), N(ILL), N(TRAP), N(ABRT), N(BUS), N(FPE), N(KILL), N(USR1), N(SEGV),
      N(USR2), N(PIPE), N(ALRM), N(TERM), N(STKFLT), N(XCPU), N(XFSZ), N(VTALRM), N(PROF), N(POLL),
      N(PWR), N(SYS),
  };
  /* clang-format on */
#undef N
  return number < NSIG ? names[number] : NULL;
}

static void supervisor_push_report(lua_State *L, const struct report *report) {
  static const char *const steps[] = {"fork", "streams", "cpus", "user", "cwd", "exec"};
  lua_createtable(L, 0, 16);
  bind_set_flag(L, "done", report->stage == STAGE_DONE);
  if (report->error) {
    bind_set_integer(L, "errno", report->error);
    bind_set_text(L, "error", strerror(report->error));
    bind_set_text(L, "step", steps[report->failed_step]);
    return;
  }
  bind_set_integer(L, "pid", report->pid);
  bind_set_number(L, "started", clock_seconds(report->started));
  bind_set_flag(L, "timed_out", report->timed_out);
  bind_set_flag(L, "stopped", report->stopped);
  bind_set_integer(L, "survivors", report->survivors);
  if (!report->ended) return;
  if (WIFEXITED(report->wait_status)) {
    bind_set_integer(L, "exit_code", WEXITSTATUS(report->wait_status));
  } else {
    bind_set_integer(L, "signal", WTERMSIG(report->wait_status));
    bind_set_text(L, "signal_name", supervisor_signal_name(WTERMSIG(report->wait_status)));
  }
  bind_set_number(L, "wall", clock_seconds(report->ended - report->started));
  bind_set_number(L, "user", clock_seconds(report->user));
  bind_set_number(L, "sys", clock_seconds(report->system));
  bind_set_integer(L, "max_rss", report->max_rss);
  bind_set_integer(L, "minor_faults", report->minor_faults);
  bind_set_integer(L, "major_faults", report->major_faults);
  bind_set_integer(L, "waits", report->waits);
  bind_set_integer(L, "preemptions", report->preemptions);
  bind_set_integer(L, "leftovers", report->leftovers);
}

static int supervisor_next(lua_State *L) {
  struct process *process = supervisor_check(L);
  if (interrupt_wait(process->socket, bind_to_nanoseconds(L, 2)) != WAKE_READABLE) {
    bind_interrupt_check(L);
    lua_pushboolean(L, false);
  } else if (process_receive(process)) {
    supervisor_push_report(L, &process->report);
  } else {
    lua_pushnil(L);
  }
  return 1;
}

static int supervisor_stop(lua_State *L) {
  process_signal(supervisor_check(L), ORDER_STOP);
  return 0;
}

static int supervisor_kill(lua_State *L) {
  process_signal(supervisor_check(L), ORDER_KILL);
  return 0;
}

static int supervisor_close(lua_State *L) {
  process_close(luaL_checkudata(L, 1, CLASS));
  return 0;
}

static int supervisor_pids(lua_State *L) {
  size_t count;
  pid_t *pids = tree_list((pid_t)luaL_checkinteger(L, 1), &count);
  int shortage = errno;
  if (shortage) {
    free(pids);
    return luaL_error(L, "cannot list processes: %s (see ulimit -n)", strerror(shortage));
  }
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    lua_pushinteger(L, pids[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  free(pids);
  return 1;
}

void bind_process(lua_State *L) {
  static const luaL_Reg methods[] = {{"start", supervisor_start},
                                     {"next", supervisor_next},
                                     {"stop", supervisor_stop},
                                     {"kill", supervisor_kill},
                                     {0}};
  static const luaL_Reg functions[] = {
      {"supervisor", supervisor_new}, {"pids", supervisor_pids}, {0}};
  bind_class(L, CLASS, methods, supervisor_close);
  luaL_setfuncs(L, functions, 0);
}
