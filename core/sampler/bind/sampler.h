/* The way into the stack sampler. main.c hands it to Lua, and no other file of core/ knows it. */
#pragma once

#include <lua.h>

void bind_sampler(lua_State *L);
