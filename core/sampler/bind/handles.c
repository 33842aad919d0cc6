#include "handles.h"

#include <string.h>

#include "../code/golang.h"
#include "../code/space.h"
#include "../code/symbols.h"

enum { LARGEST_READ = 1 << 20 };

static int handles_new_space(lua_State *L) {
  bind_new_object(L, SPACE, sizeof(struct space));
  return 1;
}

static int handles_close_space(lua_State *L) {
  space_close(luaL_checkudata(L, 1, SPACE));
  return 0;
}

static int handles_list_files(lua_State *L) {
  const struct space *space = luaL_checkudata(L, 1, SPACE);
  lua_newtable(L);
  for (size_t i = 0; i < space->count; i++) {
    if (!space->mappings[i].binary) continue;
    lua_pushstring(L, space->mappings[i].binary->path);
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  }
  return 1;
}

/* The bias is what the loader has added to the file's own addresses. */
static bool handles_find_bias(const struct mapping *mapping, uint64_t *bias) {
  for (size_t i = 0; i < mapping->binary->segment_count; i++) {
    const GElf_Phdr *each = &mapping->binary->segments[i];
    bool is_mapped = each->p_offset < mapping->offset + (mapping->end - mapping->start) &&
                     mapping->offset < each->p_offset + each->p_filesz;
    *bias = mapping->start - mapping->offset + each->p_offset - each->p_vaddr;
    if (each->p_type == PT_LOAD && each->p_flags & PF_X && is_mapped) return true;
  }
  return false;
}

/* V8 maps a part of its file a second time, without the rest, so that part has no base. */
static const struct mapping *handles_find_mapping(const struct space *space, const char *path) {
  for (size_t i = 0; i < space->count; i++) {
    const struct mapping *each = &space->mappings[i];
    if (each->binary && each->base && strcmp(each->binary->path, path) == 0) return each;
  }
  return NULL;
}

static int handles_find_export(lua_State *L) {
  const struct space *space = luaL_checkudata(L, 1, SPACE);
  const struct mapping *mapping = handles_find_mapping(space, luaL_checkstring(L, 2));
  const char *name = luaL_checkstring(L, 3);
  uint64_t bias, address;
  if (!mapping || !handles_find_bias(mapping, &bias)) return 0;
  if (!symbols_export(mapping->binary, name, &address)) return 0;
  address += bias;
  lua_pushinteger(L, (lua_Integer)address);
  return 1;
}

static int handles_set_machine(lua_State *L) {
  struct space *space = luaL_checkudata(L, 1, SPACE);
  const struct mapping *mapping = handles_find_mapping(space, luaL_checkstring(L, 2));
  space->machine = mapping ? mapping->binary : NULL;
  return 0;
}

static int handles_find_go(lua_State *L) {
  const struct space *space = luaL_checkudata(L, 1, SPACE);
  const struct mapping *mapping = handles_find_mapping(space, luaL_checkstring(L, 2));
  uint64_t bias;
  const struct binary *binary =
      mapping && handles_find_bias(mapping, &bias) ? mapping->binary : NULL;
  int minor = binary ? golang_version(binary) : -1;
  if (minor < 0) return 0;
  lua_newtable(L);
  bind_set_integer(L, "minor", minor);
  if (!binary->go) return 1;
  const struct golang_program *program = golang_program(binary->go);
  uint64_t address = program->variables + bias;
  bind_set_integer(L, "variables", (lua_Integer)address);
  bind_set_integer(L, "size", (lua_Integer)program->variables_size);
  return 1;
}

static int handles_new_task(lua_State *L) {
  pid_t pid = (pid_t)luaL_checkinteger(L, 1), tid = (pid_t)luaL_checkinteger(L, 2);
  bool keep_files = lua_toboolean(L, 3);
  struct task **task = bind_new_object(L, TASK, sizeof(struct task *));
  *task = task_open(pid, tid, keep_files);
  return *task ? 1 : 0;
}

static int handles_close_task(lua_State *L) {
  struct task **task = luaL_checkudata(L, 1, TASK);
  task_release(*task);
  *task = NULL;
  return 0;
}

static struct task *handles_check_task(lua_State *L) {
  struct task **task = luaL_checkudata(L, 1, TASK);
  luaL_argcheck(L, *task, 1, "closed task");
  return *task;
}

static int handles_set_caution(lua_State *L) {
  handles_check_task(L)->caution = (unsigned)luaL_checkinteger(L, 2);
  return 0;
}

static int handles_set_chain(lua_State *L) {
  struct task *task = handles_check_task(L);
  task->chain.root = 0;
  if (lua_isnoneornil(L, 2)) return 0;
  luaL_checktype(L, 2, LUA_TTABLE);
  lua_Integer next = bind_integer_field(L, 2, "next", -1),
              size = bind_integer_field(L, 2, "size", 0);
  luaL_argcheck(L, size >= WORD && size <= CHAIN_LARGEST_LINK, 2, "bad size");
  luaL_argcheck(L, next >= 0 && next <= size - WORD, 2, "bad next");
  task->chain = (struct chain){.root = bind_integer_field(L, 2, "root", 0),
                               .hop = (int)bind_integer_field(L, 2, "hop", -1),
                               .next = (int)next,
                               .size = (int)size,
                               .beside = bind_integer_field(L, 2, "beside", 0)};
  luaL_Buffer buffer;
  char *room = luaL_buffinitsize(L, &buffer, CHAIN_LARGEST);
  luaL_pushresultsize(&buffer, chain_copy(task->tid, &task->chain, (uint8_t *)room));
  return 1;
}

static int handles_read(lua_State *L) {
  const struct task *task = handles_check_task(L);
  lua_Integer address = luaL_checkinteger(L, 2), size = luaL_checkinteger(L, 3);
  if (size < 0 || size > LARGEST_READ) return 0;
  luaL_Buffer buffer;
  char *room = luaL_buffinitsize(L, &buffer, size);
  if (!remote_read_all(task->tid, address, room, size)) return 0;
  luaL_pushresultsize(&buffer, size);
  return 1;
}

void bind_handles(lua_State *L) {
  static const luaL_Reg of_task[] = {
      {"caution", handles_set_caution}, {"chain", handles_set_chain}, {"read", handles_read}, {0}};
  static const luaL_Reg of_space[] = {{"files", handles_list_files},
                                      {"export", handles_find_export},
                                      {"machine", handles_set_machine},
                                      {"go", handles_find_go},
                                      {0}};
  static const luaL_Reg functions[] = {
      {"sampler_task", handles_new_task}, {"sampler_space", handles_new_space}, {0}};
  bind_class(L, TASK, of_task, handles_close_task);
  bind_class(L, SPACE, of_space, handles_close_space);
  luaL_setfuncs(L, functions, 0);
}
