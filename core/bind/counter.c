/* The kernel's performance counters, as Lua files. */
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bind.h"

static int counter_new(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  bool children = bind_boolean_field(L, 1, "children");
  bool user_only = bind_boolean_field(L, 1, "user_only");
  struct perf_event_attr event = {
      .size = sizeof event,
      .type = (uint32_t)bind_integer_field(L, 1, "type", 0),
      .config = (uint64_t)bind_integer_field(L, 1, "config", 0),
      .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
      .inherit = children,
      .disabled = children,
      .enable_on_exec = children,
      .exclude_kernel = user_only,
      .exclude_hv = user_only,
  };
  pid_t pid = (pid_t)bind_integer_field(L, 1, "pid", -1);
  int cpu = (int)bind_integer_field(L, 1, "cpu", -1);
  luaL_Stream *file = bind_new_file(L);
  int fd = (int)syscall(SYS_perf_event_open, &event, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
  return bind_adopt(L, file, fd, "r", NULL);
}

/* The times tell how long a multiplexed counter was really counting. */
static int counter_count(lua_State *L) {
  struct {
    int64_t value, time_enabled, time_running;
  } reading;
  ssize_t size = read(bind_descriptor(L, 1), &reading, sizeof reading);
  if (size != sizeof reading) return bind_failure(L, errno, NULL);
  lua_pushinteger(L, reading.value);
  bind_push_seconds(L, reading.time_enabled);
  bind_push_seconds(L, reading.time_running);
  return 3;
}

void bind_counter(lua_State *L) {
  static const luaL_Reg functions[] = {{"counter", counter_new}, {"count", counter_count}, {0}};
  luaL_setfuncs(L, functions, 0);
}
