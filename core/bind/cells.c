/* A row's numbers as CSV cells. Lua would make a string of each one on the way, which halves the
 * samples that a machine with 512 CPUs can afford. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "bind.h"

enum { CELL_SIZE = 32 };

/* Prints the value on top of the stack. Returns 0 unless it is a finite number or a plain word. */
static size_t cells_print(lua_State *L, char *cell) {
  if (lua_isinteger(L, -1)) return lua_integer2str(cell, CELL_SIZE, lua_tointeger(L, -1));
  if (lua_type(L, -1) == LUA_TNUMBER) {
    double value = lua_tonumber(L, -1);
    return isfinite(value) ? snprintf(cell, CELL_SIZE, "%.12g", value) : 0;
  }
  size_t size = 0;
  const char *word = lua_type(L, -1) == LUA_TSTRING ? lua_tolstring(L, -1, &size) : "";
  for (size_t i = 0; i < size; i++) {
    if (i == CELL_SIZE || !(isalnum((unsigned char)word[i]) || word[i] == '_')) return 0;
    cell[i] = word[i];
  }
  return size;
}

static int cells_of_row(lua_State *L) {
  luaL_checktype(L, 2, LUA_TTABLE);
  if (!lua_istable(L, 1) || lua_getmetatable(L, 1)) return 0;
  int unprinted = 0;
  for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) unprinted++;
  luaL_Buffer line;
  luaL_buffinit(L, &line);
  for (lua_Integer i = 1, count = (lua_Integer)lua_rawlen(L, 2); i <= count; i++) {
    char *cell = luaL_prepbuffsize(&line, 1 + CELL_SIZE);
    *cell = ',';
    lua_rawgeti(L, 2, i);
    size_t size = lua_rawget(L, 1) == LUA_TNIL ? 0 : cells_print(L, cell + 1);
    lua_pop(L, 1);
    luaL_addsize(&line, 1 + size);
    unprinted -= size > 0;
  }
  if (unprinted) return 0;
  luaL_pushresult(&line);
  return 1;
}

void bind_cells(lua_State *L) {
  static const luaL_Reg functions[] = {{"cells", cells_of_row}, {0}};
  luaL_setfuncs(L, functions, 0);
}
