/* What the bindings share. */
#include "bind.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "../clock.h"

void bind_class(lua_State *L, const char *name, const luaL_Reg *methods, lua_CFunction close) {
  const luaL_Reg closers[] = {{"close", close}, {"__close", close}, {"__gc", close}, {0}};
  luaL_newmetatable(L, name);
  luaL_setfuncs(L, methods, 0);
  luaL_setfuncs(L, closers, 0);
  lua_setfield(L, -1, "__index");
}

void *bind_new_object(lua_State *L, const char *class, size_t size) {
  void *object = memset(lua_newuserdatauv(L, size, 0), 0, size);
  luaL_setmetatable(L, class);
  return object;
}

int bind_failure(lua_State *L, int error, const char *subject) {
  errno = error;
  return luaL_fileresult(L, 0, subject);
}

int64_t bind_to_nanoseconds(lua_State *L, int index) {
  double nanoseconds = luaL_optnumber(L, index, HUGE_VAL) * (double)SECOND;
  luaL_argcheck(L, !isnan(nanoseconds), index, "not a time");
  return nanoseconds < 4e18 ? llround(fmax(nanoseconds, 0)) : NEVER;
}

void bind_to_cpus(lua_State *L, int index, struct cpuset *cpus) {
  for (lua_Integer i = 1, count = luaL_len(L, index); i <= count; i++) {
    lua_geti(L, index, i);
    cpuset_add(cpus, (int)luaL_checkinteger(L, -1));
    lua_pop(L, 1);
  }
}

void bind_push_seconds(lua_State *L, int64_t nanoseconds) {
  lua_pushnumber(L, clock_seconds(nanoseconds));
}

lua_Integer bind_integer_field(lua_State *L, int table, const char *key, lua_Integer fallback) {
  lua_getfield(L, table, key);
  lua_Integer value = luaL_optinteger(L, -1, fallback);
  lua_pop(L, 1);
  return value;
}

bool bind_boolean_field(lua_State *L, int table, const char *key) {
  lua_getfield(L, table, key);
  bool value = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return value;
}

void bind_set_integer(lua_State *L, const char *key, lua_Integer value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, key);
}

void bind_set_number(lua_State *L, const char *key, double value) {
  lua_pushnumber(L, value);
  lua_setfield(L, -2, key);
}

void bind_set_bytes(lua_State *L, const char *key, const void *bytes, size_t size) {
  lua_pushlstring(L, bytes, size);
  lua_setfield(L, -2, key);
}

void bind_set_text(lua_State *L, const char *key, const char *text) {
  lua_pushstring(L, text);
  lua_setfield(L, -2, key);
}

/* Unsigned, as a file may have any date. */
lua_Integer bind_nanoseconds(struct timespec time) {
  uint64_t nanoseconds = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
  return (lua_Integer)nanoseconds;
}

void bind_set_flag(lua_State *L, const char *key, bool flag) {
  if (!flag) return;
  lua_pushboolean(L, true);
  lua_setfield(L, -2, key);
}

static int bind_close_file(lua_State *L) {
  luaL_Stream *file = luaL_checkudata(L, 1, LUA_FILEHANDLE);
  return luaL_fileresult(L, fclose(file->f) == 0, NULL);
}

luaL_Stream *bind_new_file(lua_State *L) {
  return bind_new_object(L, LUA_FILEHANDLE, sizeof(luaL_Stream));
}

int bind_adopt(lua_State *L, luaL_Stream *file, int fd, const char *mode, const char *subject) {
  file->f = fd < 0 ? NULL : fdopen(fd, mode);
  if (!file->f) {
    int error = errno;
    if (fd >= 0) close(fd);
    return bind_failure(L, error, subject);
  }
  file->closef = bind_close_file;
  return 1;
}

int bind_descriptor(lua_State *L, int index) {
  luaL_Stream *file = luaL_checkudata(L, index, LUA_FILEHANDLE);
  if (!file->closef) luaL_error(L, "attempt to use a closed file");
  return fileno(file->f);
}
