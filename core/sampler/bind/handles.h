/* Lua's handles of a thread and of a process's code, and its way into that process's memory. */
#pragma once

#include "../../bind/bind.h"

#define TASK "benchlua.task"
#define SPACE "benchlua.space"

void bind_handles(lua_State *L);
