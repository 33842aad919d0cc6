/* The Lua bindings. Each file adds its functions to the one module `benchlua.core`, which
 * lua/benchlua/core/ documents. Misuse raises; an OS failure returns nil, message, errno. */
#pragma once

#include <lauxlib.h>
#include <lua.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "../cpuset.h"

#if LUA_VERSION_NUM != 504
#error "benchlua needs Lua 5.4. docs/install.md shows how to get it without root."
#endif

/* Each of these adds its functions to the table on top of the stack. main.c lists them. */
void bind_burn(lua_State *L);
void bind_cells(lua_State *L);
void bind_counter(lua_State *L);
void bind_exit(lua_State *L);
void bind_files(lua_State *L);
void bind_gaussian(lua_State *L);
void bind_interrupt(lua_State *L);
void bind_pipes(lua_State *L);
void bind_process(lua_State *L);
void bind_scan(lua_State *L);
void bind_shell(lua_State *L);
void bind_split(lua_State *L);
void bind_system(lua_State *L);
void bind_thread(lua_State *L);
void bind_topology(lua_State *L);

/* exit.c: closes the state, waits until every supervised command has stopped, and exits. */
_Noreturn void bind_exit_with(lua_State *L, int status);

/* interrupt.c */
int bind_interrupt_attach(lua_State *L);
void bind_interrupt_check(lua_State *L);

/* thread.c */
bool bind_threads_running(void);

/* bind.c */
void bind_class(lua_State *L, const char *name, const luaL_Reg *methods, lua_CFunction close);
void *bind_new_object(lua_State *L, const char *class, size_t size); /* all zeros */
int bind_failure(lua_State *L, int error, const char *subject);
int64_t bind_to_nanoseconds(lua_State *L, int index); /* nil means NEVER */
void bind_to_cpus(lua_State *L, int index, struct cpuset *cpus);
void bind_push_seconds(lua_State *L, int64_t nanoseconds);
lua_Integer bind_integer_field(lua_State *L, int table, const char *key, lua_Integer fallback);
bool bind_boolean_field(lua_State *L, int table, const char *key);
void bind_set_integer(lua_State *L, const char *key, lua_Integer value);
void bind_set_number(lua_State *L, const char *key, double value);
void bind_set_bytes(lua_State *L, const char *key, const void *bytes, size_t size);
void bind_set_text(lua_State *L, const char *key, const char *text);
void bind_set_flag(lua_State *L, const char *key, bool flag); /* false stays absent */
lua_Integer bind_nanoseconds(struct timespec time);
luaL_Stream *bind_new_file(lua_State *L); /* closed, until bind_adopt gives it a descriptor */
int bind_adopt(lua_State *L, luaL_Stream *file, int fd, const char *mode, const char *subject);
int bind_descriptor(lua_State *L, int index);
