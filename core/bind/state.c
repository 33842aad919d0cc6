#include "state.h"

#include <errno.h>
#include <lualib.h>
#include <string.h>

#include "../embedded.h"
#include "../interrupt.h"

static const struct embedded_file *state_find(const char *path) {
  for (const struct embedded_file *file = embedded_files; file->path; file++) {
    if (strcmp(file->path, path) == 0) return file;
  }
  return NULL;
}

static int state_search(lua_State *L) {
  const char *stem = luaL_gsub(L, luaL_checkstring(L, 1), ".", "/");
  const struct embedded_file *file = state_find(lua_pushfstring(L, "%s.lua", stem));
  if (!file) file = state_find(lua_pushfstring(L, "%s/init.lua", stem));
  if (!file) return 0;
  const char *name = lua_pushfstring(L, "=%s", file->path);
  return luaL_loadbuffer(L, (const char *)file->text, file->size, name) ? lua_error(L) : 1;
}

static int state_embedded(lua_State *L) {
  const struct embedded_file *file = state_find(luaL_checkstring(L, 1));
  if (!file) return 0;
  lua_pushlstring(L, (const char *)file->text, file->size);
  return 1;
}

static int state_embedded_paths(lua_State *L) {
  lua_newtable(L);
  for (int i = 0; embedded_files[i].path; i++) {
    lua_pushstring(L, embedded_files[i].path);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

const binding *state_bindings(lua_State *L) { return *(const binding **)lua_getextraspace(L); }

static int state_open_core(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"embedded", state_embedded}, {"embedded_paths", state_embedded_paths}, {0}};
  luaL_newlib(L, functions);
  for (const binding *each = state_bindings(L); *each; each++) (*each)(L);
  return 1;
}

static int state_furnish(lua_State *L) {
  luaL_openlibs(L);
  luaL_requiref(L, "benchlua.core", state_open_core, false);
  /* Right after package.preload, so that no file on disk can shadow a module of ours. */
  lua_getglobal(L, "table");
  lua_getfield(L, -1, "insert");
  lua_getglobal(L, "package");
  lua_getfield(L, -1, "searchers");
  lua_remove(L, -2);
  lua_pushinteger(L, 2);
  lua_pushcfunction(L, state_search);
  lua_call(L, 3, 0);
  return 0;
}

lua_State *state_open(const binding *bindings) {
  lua_State *L = luaL_newstate();
  if (!L) return NULL;
  *(const binding **)lua_getextraspace(L) = bindings;
  lua_pushcfunction(L, state_furnish);
  int error = lua_pcall(L, 0, 0, 0) == LUA_OK ? bind_interrupt_attach(L) : ENOMEM;
  if (error) lua_close(L);
  errno = error;
  return error ? NULL : L;
}

void state_close(lua_State *L) {
  interrupt_detach();
  lua_sethook(L, NULL, 0, 0);
  lua_close(L);
}

void state_require(lua_State *L, const char *module) {
  lua_getglobal(L, "require");
  lua_pushstring(L, module);
  lua_call(L, 1, 1);
}
