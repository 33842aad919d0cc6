#include "names.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../code/golang.h"
#include "../code/lines.h"
#include "../code/symbols.h"

struct names {
  struct names *next;
  struct symbols symbols;
  struct spans units;
};

static struct names *names_of(struct names **known, struct binary *binary) {
  for (struct names *each = *known; each; each = each->next) {
    if (each->symbols.binary == binary) return each;
  }
  struct names *names = malloc(sizeof *names);
  if (!names) return NULL;
  *names = (struct names){*known, symbols_read(binary), lines_read(binary)};
  return *known = names;
}

void names_free(struct names *known) {
  for (struct names *next; known; known = next) {
    next = known->next;
    symbols_free(&known->symbols);
    lines_free(&known->units);
    free(known);
  }
}

static void names_set_origins(lua_State *L, const struct origin *origins, int count) {
  for (int i = 0; i < count; i++) {
    lua_newtable(L);
    bind_set_text(L, "name", origins[i].name);
    bind_set_text(L, "file", origins[i].file);
    bind_set_text(L, "folder", origins[i].folder);
    bind_set_flag(L, "is_fortran", origins[i].is_fortran);
    bind_set_text(L, "part", origins[i].part);
    if (origins[i].line > 0) bind_set_integer(L, "line", origins[i].line);
    if (origins[i].declared > 0) bind_set_integer(L, "declared", origins[i].declared);
    lua_rawseti(L, -2, i + 1);
  }
}

void names_push_site(lua_State *L, struct names **known, const struct site *site) {
  struct binary *binary = site->binary;
  lua_newtable(L);
  bind_set_text(L, "path", binary->path);
  bind_set_flag(L, "is_return", site->is_return);
  if (binary->pid) bind_set_integer(L, "pid", binary->pid);
  if (site->address) bind_set_integer(L, "address", (lua_Integer)site->address);
  if (!site->address || !binary->elf || !binary_is_unchanged(binary)) return;
  if (binary->fd >= 0) {
    bind_set_integer(L, "modified", bind_nanoseconds(binary->file.st_mtim));
    bind_set_integer(L, "changed", bind_nanoseconds(binary->file.st_ctim));
  }
  uint64_t address = site->address - site->is_return, start, end;
  struct origin origins[MOST_INLINED];
  int count = golang_find(binary->go, address, origins, &start);
  if (count > 0) {
    bind_set_flag(L, "is_go", true);
    bind_set_text(L, "module", golang_program(binary->go)->module);
    bind_set_text(L, "runtime", golang_program(binary->go)->runtime);
    bind_set_integer(L, "start", (lua_Integer)start);
    names_set_origins(L, origins, count);
    return;
  }
  struct names *names = names_of(known, binary);
  if (!names) return;
  const struct symbols *symbols = &names->symbols;
  const char *symbol = symbols_function(symbols, address, &start);
  bind_set_text(L, "symbol", symbol);
  if (symbol || binary_function(binary, address, &start, &end)) {
    bind_set_integer(L, "start", (lua_Integer)start);
  }
  bind_set_text(L, "calls", symbols_target(symbols, site->call));
  names_set_origins(L, origins, lines_find(&names->units, address, origins));
  if (site->call.kind == JUMP_DIRECT && symbols_function(symbols, site->call.target, &start)) {
    lua_newtable(L);
    bind_set_integer(L, "start", (lua_Integer)start);
    names_set_origins(L, origins, lines_find(&names->units, start, origins));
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
