#include "names.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../sampler/code/names.h"

void bind_set_text(lua_State *L, const char *key, const char *text) {
  lua_pushstring(L, text);
  lua_setfield(L, -2, key);
}

void bind_set_flag(lua_State *L, const char *key, bool flag) {
  if (!flag) return;
  lua_pushboolean(L, true);
  lua_setfield(L, -2, key);
}

static void names_set_sources(lua_State *L, struct binary *binary, uint64_t address) {
  struct origin sources[MOST_INLINED];
  int count = lines_find(binary, address, sources);
  for (int i = 0; i < count; i++) {
    lua_newtable(L);
    bind_set_text(L, "name", sources[i].name);
    bind_set_text(L, "file", sources[i].file);
    bind_set_text(L, "folder", sources[i].folder);
    bind_set_flag(L, "is_fortran", sources[i].is_fortran);
    if (sources[i].line > 0) bind_set_integer(L, "line", sources[i].line);
    lua_rawseti(L, -2, i + 1);
  }
}

void bind_push_site(lua_State *L, const struct site *site) {
  struct binary *binary = site->binary;
  lua_newtable(L);
  bind_set_text(L, "path", binary->path);
  bind_set_flag(L, "is_return", site->is_return);
  if (binary->pid) bind_set_integer(L, "pid", binary->pid);
  if (site->address) bind_set_integer(L, "address", (lua_Integer)site->address);
  if (!site->address || !binary->elf || !binary_is_unchanged(binary)) return;
  uint64_t address = site->address - site->is_return, start, end;
  const char *symbol = symbols_function(binary, address, &start);
  bind_set_text(L, "symbol", symbol);
  if (symbol || binary_function(binary, address, &start, &end)) {
    bind_set_integer(L, "start", (lua_Integer)start);
  }
  bind_set_text(L, "calls", symbols_target(binary, site->call));
  names_set_sources(L, binary, address);
  if (site->call.kind == JUMP_DIRECT && symbols_function(binary, site->call.target, &start)) {
    lua_newtable(L);
    bind_set_integer(L, "start", (lua_Integer)start);
    names_set_sources(L, binary, start);
    lua_setfield(L, -2, "callee");
  }
}

static int names_demangle(lua_State *L) {
  luaL_Buffer buffer;
  enum { LONGEST = 16384 };
  const char *mangled = luaL_checkstring(L, 1);
  char *space = luaL_buffinitsize(L, &buffer, LONGEST); /* first, as it may raise */
  char *name = symbols_demangle(mangled);
  size_t size = name ? strlen(name) : LONGEST;
  if (size < LONGEST) memcpy(space, name, size + 1);
  free(name);
  luaL_pushresultsize(&buffer, size < LONGEST ? size : 0);
  return size < LONGEST;
}

static int names_call_name(lua_State *L) {
  lua_pushstring(L, arch_call_name(luaL_checkinteger(L, 1)));
  return 1;
}

static int names_open_map(lua_State *L) {
  int folder = bind_descriptor(L, 1);
  const char *name = luaL_checkstring(L, 2);
  luaL_Stream *file = bind_new_file(L);
  int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  struct stat facts;
  if (fd < 0) return bind_failure(L, errno, name);
  if (fstat(fd, &facts) || !S_ISREG(facts.st_mode)) {
    close(fd);
    return bind_failure(L, EINVAL, name);
  }
  int results = bind_adopt(L, file, fd, "r", name);
  if (results != 1) return results;
  lua_newtable(L);
  bind_set_integer(L, "size", facts.st_size);
  bind_set_integer(L, "modification", facts.st_mtime);
  bind_set_integer(L, "uid", facts.st_uid);
  return 2;
}

void bind_names(lua_State *L) {
  static const luaL_Reg functions[] = {{"call_name", names_call_name},
                                       {"demangle", names_demangle},
                                       {"open_map", names_open_map},
                                       {0}};
  luaL_setfuncs(L, functions, 0);
}
