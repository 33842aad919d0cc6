/* One CPU's burner. */
#include "../burn.h"

#include <errno.h>

#include "bind.h"

#define CLASS "benchlua.burner"

static int burner_new(lua_State *L) {
  int cpu = (int)luaL_checkinteger(L, 1);
  int64_t period = lua_isnoneornil(L, 2) ? 0 : bind_to_nanoseconds(L, 2);
  int nice = (int)luaL_optinteger(L, 3, 0);
  lua_Integer buffer_size = luaL_optinteger(L, 4, 0);
  luaL_argcheck(L, buffer_size >= 0, 4, "not a size");
  static const char *const sources[] = {
      [GAUGE_NONE] = "none", [GAUGE_CPUIDLE] = "cpuidle", [GAUGE_SCHEDSTAT] = "schedstat", NULL};
  enum gauge_source source = luaL_checkoption(L, 5, "none", sources);
  struct burner **handle = bind_new_object(L, CLASS, sizeof(struct burner *));
  *handle = burn_start(cpu, period, nice, (size_t)buffer_size, source);
  return *handle ? 1 : bind_failure(L, errno, NULL);
}

static struct burner *burner_check(lua_State *L) {
  struct burner *burner = *(struct burner **)luaL_checkudata(L, 1, CLASS);
  luaL_argcheck(L, burner != NULL, 1, "closed burner");
  return burner;
}

static int burner_set(lua_State *L) {
  double share = luaL_checknumber(L, 2);
  luaL_argcheck(L, share >= 0 && share <= 1, 2, "not from 0 to 1");
  burn_set(burner_check(L), share);
  return 0;
}

static int burner_time(lua_State *L) {
  bind_push_seconds(L, burn_cpu_time(burner_check(L)));
  return 1;
}

static int burner_totals(lua_State *L) {
  struct gauge_totals totals = burn_totals(burner_check(L));
  bind_push_seconds(L, totals.busy);
  bind_push_seconds(L, totals.span);
  return 2;
}

static int burner_moved(lua_State *L) {
  lua_pushinteger(L, burn_bytes_moved(burner_check(L)));
  return 1;
}

static int burner_close(lua_State *L) {
  struct burner **handle = luaL_checkudata(L, 1, CLASS);
  if (*handle) burn_stop(*handle);
  *handle = NULL;
  return 0;
}

void bind_burn(lua_State *L) {
  static const luaL_Reg methods[] = {{"set", burner_set},
                                     {"time", burner_time},
                                     {"totals", burner_totals},
                                     {"moved", burner_moved},
                                     {0}};
  static const luaL_Reg functions[] = {{"burner", burner_new}, {0}};
  bind_class(L, CLASS, methods, burner_close);
  luaL_setfuncs(L, functions, 0);
}
