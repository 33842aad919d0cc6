/* Numbers out of text. Lua would make a string of each one on the way, which is most
 * of the cost of a sample. */
#include <ctype.h>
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

void bind_scan(lua_State *L) {
  static const luaL_Reg functions[] = {{"scan", scan_integers}, {0}};
  luaL_setfuncs(L, functions, 0);
}
