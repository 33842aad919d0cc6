/* Gaussian processes. Their numbers live in Lua's memory, so there is nothing to close. */
#include "../gaussian.h"

#include <math.h>
#include <string.h>

#include "bind.h"

#define GAUSSIAN "benchlua.Gaussian"

/* This is far more than can be solved in time, and few enough that no size overflows. */
enum { LONGEST_LIST = 10000 };

/* Takes the list off the top of the stack. */
static void numbers_pop(lua_State *L, double *numbers, size_t count) {
  if (!lua_istable(L, -1) || lua_rawlen(L, -1) != count)
    luaL_error(L, "expected a list of %d numbers", (int)count);
  for (size_t i = 0; i < count; i++) {
    int is_number;
    lua_rawgeti(L, -1, (lua_Integer)i + 1);
    numbers[i] = lua_tonumberx(L, -1, &is_number);
    if (!is_number || !isfinite(numbers[i])) luaL_error(L, "expected a finite number");
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
}

static void numbers_set(lua_State *L, const char *key, const double *numbers, size_t count) {
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    lua_pushnumber(L, numbers[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  lua_setfield(L, -2, key);
}

static double number_get(lua_State *L, int table, const char *key) {
  lua_getfield(L, table, key);
  double number = luaL_checknumber(L, -1);
  lua_pop(L, 1);
  return number;
}

static int regression_new(lua_State *L) {
  enum { KERNEL = 1, POINTS, VALUES };
  for (int index = KERNEL; index <= VALUES; index++) luaL_checktype(L, index, LUA_TTABLE);
  lua_getfield(L, KERNEL, "alone");
  size_t width = lua_rawlen(L, -1), count = lua_rawlen(L, POINTS);
  luaL_argcheck(L, width <= LONGEST_LIST && count <= LONGEST_LIST, POINTS, "too large");
  struct gaussian *process = bind_new_object(L, GAUSSIAN, gaussian_size(count, width));
  gaussian_init(process, count, width);

  process->kernel.level = number_get(L, KERNEL, "level");
  process->kernel.joint = number_get(L, KERNEL, "joint");
  process->kernel.quirk = number_get(L, KERNEL, "quirk");
  process->kernel.noise = number_get(L, KERNEL, "noise");
  lua_getfield(L, KERNEL, "alone");
  numbers_pop(L, process->kernel.alone, width);
  lua_getfield(L, KERNEL, "together");
  numbers_pop(L, process->kernel.together, width);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, POINTS, (lua_Integer)i + 1);
    numbers_pop(L, process->points + i * width, width);
  }
  lua_pushvalue(L, VALUES);
  numbers_pop(L, process->values, count);

  luaL_argcheck(L, gaussian_solve(process), KERNEL, "not positive definite");
  return 1;
}

static int regression_predict(lua_State *L) {
  struct gaussian *process = luaL_checkudata(L, 1, GAUSSIAN);
  double *point = lua_newuserdatauv(L, process->width * sizeof *point, 0), mean, variance;
  lua_pushvalue(L, 2);
  numbers_pop(L, point, process->width);
  gaussian_predict(process, point, &mean, &variance);
  lua_pushnumber(L, mean);
  lua_pushnumber(L, sqrt(variance));
  return 2;
}

static int regression_slopes(lua_State *L) {
  struct gaussian *process = luaL_checkudata(L, 1, GAUSSIAN);
  size_t width = process->width;
  size_t size = sizeof(double) * (2 * width + process->count * process->count);
  double *room = memset(lua_newuserdatauv(L, size, 0), 0, size);
  struct kernel slopes = {.alone = room, .together = room + width};
  gaussian_slopes(process, room + 2 * width, &slopes);

  lua_newtable(L);
  bind_set_number(L, "level", slopes.level);
  bind_set_number(L, "joint", slopes.joint);
  bind_set_number(L, "quirk", slopes.quirk);
  bind_set_number(L, "noise", slopes.noise);
  numbers_set(L, "alone", slopes.alone, width);
  numbers_set(L, "together", slopes.together, width);
  return 1;
}

void bind_gaussian(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"predict", regression_predict}, {"slopes", regression_slopes}, {0}};
  static const luaL_Reg functions[] = {{"gaussian", regression_new}, {0}};
  luaL_newmetatable(L, GAUSSIAN);
  luaL_setfuncs(L, methods, 0);
  lua_setfield(L, -1, "__index");
  luaL_setfuncs(L, functions, 0);
}
