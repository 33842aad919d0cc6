/* Performance counters, as Lua files. */
#include "../counter.h"

#include <errno.h>

#include "bind.h"

static int counter_new(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  struct counter_event event = {
      .type = (uint32_t)bind_integer_field(L, 1, "type", 0),
      .config = (uint64_t)bind_integer_field(L, 1, "config", 0),
      .pid = (pid_t)bind_integer_field(L, 1, "pid", -1),
      .cpu = (int)bind_integer_field(L, 1, "cpu", -1),
      .children = bind_boolean_field(L, 1, "children"),
      .user_only = bind_boolean_field(L, 1, "user_only"),
  };
  luaL_Stream *file = bind_new_file(L);
  return bind_adopt(L, file, counter_open(&event), "r", NULL);
}

static int counter_count(lua_State *L) {
  struct counter_reading reading;
  if (!counter_read(bind_descriptor(L, 1), &reading)) return bind_failure(L, errno, NULL);
  lua_pushinteger(L, (lua_Integer)reading.value);
  bind_push_seconds(L, (int64_t)reading.time_enabled);
  bind_push_seconds(L, (int64_t)reading.time_running);
  return 3;
}

void bind_counter(lua_State *L) {
  static const luaL_Reg functions[] = {{"counter", counter_new}, {"count", counter_count}, {0}};
  luaL_setfuncs(L, functions, 0);
}
