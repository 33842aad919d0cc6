/* Numbers out of text and into it. Lua would make a string of each one on the way, which is most
 * of the cost of a sample. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bind.h"

/* Returns the end of the first `word` that is not part of a longer one, or NULL. */
static const char *scan_find(const char *text, const char *from, const char *word) {
  size_t size = strlen(word);
  for (const char *found; (found = strstr(from, word)); from = found + 1) {
    unsigned char before = found > text ? found[-1] : ' ', after = found[size];
    if (isspace(before) && !isalnum(after) && after != '_') return found + size;
  }
  return NULL;
}

static int scan_integers(lua_State *L) {
  size_t size;
  const char *text = luaL_checklstring(L, 1, &size);
  const char *label = luaL_optstring(L, 2, "");
  lua_Integer from = luaL_optinteger(L, 3, 1);
  luaL_argcheck(L, from >= 1, 3, "out of range");
  if ((size_t)from > size) from = (lua_Integer)size + 1;
  const char *next = *label ? scan_find(text, text + from - 1, label) : text + from - 1;
  int count = 0;
  while (next) {
    while (*next == ' ' || *next == '\t' || *next == ':' || *next == '=') next++;
    bool negative = *next == '-';
    next += negative;
    if (!isdigit((unsigned char)*next)) break;
    lua_Unsigned value = 0; /* wraps as Lua's integers do, so differences stay right */
    while (isdigit((unsigned char)*next)) value = 10 * value + (lua_Unsigned)(*next++ - '0');
    if (*next == '.') break;
    luaL_checkstack(L, 1, "too many numbers");
    lua_pushinteger(L, (lua_Integer)(negative ? 0 - value : value));
    count++;
  }
  if (count == 0) lua_pushnil(L);
  return count ? count : 1;
}

enum { CELL_SIZE = 32 };

static size_t scan_print_integer(char *cell, lua_Integer value) {
  char digits[CELL_SIZE], *first = digits + sizeof digits;
  lua_Unsigned rest = value < 0 ? 0 - (lua_Unsigned)value : (lua_Unsigned)value;
  do *--first = (char)('0' + rest % 10);
  while (rest /= 10);
  if (value < 0) *--first = '-';
  size_t size = (size_t)(digits + sizeof digits - first);
  memcpy(cell, first, size);
  return size;
}

/* Prints the value on top of the stack. Returns 0 unless it is a finite number or a plain word. */
static size_t scan_print(lua_State *L, char *cell) {
  if (lua_isinteger(L, -1)) return scan_print_integer(cell, lua_tointeger(L, -1));
  if (lua_type(L, -1) == LUA_TNUMBER) {
    double value = lua_tonumber(L, -1);
    if (!isfinite(value)) return 0;
    bool whole = fabs(value) < 1e12 && value == (double)(lua_Integer)value;
    if (whole) return scan_print_integer(cell, (lua_Integer)value);
    return (size_t)snprintf(cell, CELL_SIZE, "%.12g", value);
  }
  size_t size = 0;
  const char *word = lua_type(L, -1) == LUA_TSTRING ? lua_tolstring(L, -1, &size) : "";
  for (size_t i = 0; i < size; i++) {
    if (i == CELL_SIZE || !(isalnum((unsigned char)word[i]) || word[i] == '_')) return 0;
    cell[i] = word[i];
  }
  return size;
}

static int scan_cells(lua_State *L) {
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
    size_t size = lua_rawget(L, 1) == LUA_TNIL ? 0 : scan_print(L, cell + 1);
    lua_pop(L, 1);
    luaL_addsize(&line, 1 + size);
    unprinted -= size > 0;
  }
  if (unprinted) return 0;
  luaL_pushresult(&line);
  return 1;
}

void bind_scan(lua_State *L) {
  static const luaL_Reg functions[] = {{"scan", scan_integers}, {"cells", scan_cells}, {0}};
  luaL_setfuncs(L, functions, 0);
}
