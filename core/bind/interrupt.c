/* Time, sleep, and turning interrupts into Lua errors where the caller allows it. */
#include "../interrupt.h"

#include <signal.h>

#include "../clock.h"
#include "bind.h"

/* The state or coroutine that is running: a hook belongs to one of them. */
static _Thread_local lua_State *volatile own_state;

/* The count of interrupts at which Lua code is broken off; 0 for never. */
static _Thread_local volatile sig_atomic_t threshold;

static bool interrupt_due(void) { return threshold > 0 && interrupt_count() >= threshold; }

void bind_interrupt_check(lua_State *L) {
  if (!interrupt_due()) return;
  lua_pushliteral(L, "interrupted");
  lua_error(L);
}

/* The hook stays set and raises at every instruction, so code cannot carry on behind a pcall. */
static void interrupt_hook(lua_State *L, lua_Debug *where) {
  (void)where;
  bind_interrupt_check(L);
  lua_sethook(L, NULL, 0, 0);
  if (interrupt_due()) lua_sethook(L, interrupt_hook, LUA_MASKCOUNT, 1); /* one came just now */
}

/* lua_sethook is the one call that Lua allows in a signal handler. */
static void interrupt_arm(void) {
  if (interrupt_due()) lua_sethook(own_state, interrupt_hook, LUA_MASKCOUNT, 1);
}

int bind_interrupt_attach(lua_State *L) {
  own_state = L;
  return interrupt_attach(interrupt_arm);
}

static int interrupt_pcall(lua_State *L) {
  sig_atomic_t outer = threshold;
  threshold = (sig_atomic_t)luaL_checkinteger(L, 1);
  interrupt_arm();
  int status = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 0);
  threshold = outer;
  interrupt_arm();
  lua_pushboolean(L, status == LUA_OK);
  lua_replace(L, 1);
  return lua_gettop(L);
}

/* Stands in for coroutine.resume, or for a function made by coroutine.wrap. Its upvalues are the
 * original, and in the second case the coroutine. */
static int interrupt_resume(lua_State *L) {
  lua_State *coroutine =
      lua_tothread(L, lua_isthread(L, lua_upvalueindex(2)) ? lua_upvalueindex(2) : 1);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  own_state = coroutine ? coroutine : L;
  interrupt_arm();
  int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
  own_state = L;
  interrupt_arm();
  return status == LUA_OK ? lua_gettop(L) : lua_error(L);
}

static int interrupt_wrap(lua_State *L) {
  luaL_checktype(L, 1, LUA_TFUNCTION);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_pushvalue(L, 1);
  lua_call(L, 1, 1);
  lua_getupvalue(L, -1, 1);
  lua_pushcclosure(L, interrupt_resume, 2);
  return 1;
}

static void interrupt_follow_coroutines(lua_State *L) {
  static const luaL_Reg replacements[] = {
      {"resume", interrupt_resume}, {"wrap", interrupt_wrap}, {0}};
  lua_getglobal(L, "coroutine");
  for (const luaL_Reg *each = replacements; each->name; each++) {
    lua_getfield(L, -1, each->name);
    lua_pushcclosure(L, each->func, 1);
    lua_setfield(L, -2, each->name);
  }
  lua_pop(L, 1);
}

static int interrupt_status(lua_State *L) {
  lua_pushinteger(L, interrupt_count());
  lua_pushinteger(L, interrupt_first_signal());
  return 2;
}

static int interrupt_pauses(lua_State *L) {
  lua_pushinteger(L, interrupt_stops());
  int64_t with_suspends = clock_read(CLOCK_BOOTTIME);
  bind_push_seconds(L, with_suspends - clock_now());
  return 2;
}

static int interrupt_sleep_until(lua_State *L) {
  enum wake wake = interrupt_wait(-1, bind_to_nanoseconds(L, 1));
  bind_interrupt_check(L);
  lua_pushboolean(L, wake == WAKE_DEADLINE);
  return 1;
}

static int interrupt_now(lua_State *L) {
  bind_push_seconds(L, clock_now());
  return 1;
}

static int interrupt_thread_time(lua_State *L) {
  bind_push_seconds(L, clock_read(CLOCK_THREAD_CPUTIME_ID));
  return 1;
}

void bind_interrupt(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"pcall", interrupt_pcall},
      {"interrupts", interrupt_status},
      {"pauses", interrupt_pauses},
      {"sleep_until", interrupt_sleep_until},
      {"now", interrupt_now},
      {"thread_time", interrupt_thread_time},
      {0},
  };
  luaL_setfuncs(L, functions, 0);
  interrupt_follow_coroutines(L);
}
