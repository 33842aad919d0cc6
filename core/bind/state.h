/* The one constructor of Lua states, one to a thread. Each has the standard library, the
 * compiled-in modules, and `benchlua.core`. */
#pragma once

#include "bind.h"

/* Adds functions to `benchlua.core`, which is on top of the stack. */
typedef void (*binding)(lua_State *L);

/* The list ends with NULL, and must last. Returns NULL and sets errno on failure. */
lua_State *state_open(const binding *bindings);
const binding *state_bindings(lua_State *L);
void state_require(lua_State *L, const char *module);
void state_close(lua_State *L);
