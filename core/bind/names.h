/* The half of the sampler's bindings that names code. */
#pragma once

#include "../sampler/code/site.h"
#include "bind.h"

void bind_names(lua_State *L);
void bind_push_site(lua_State *L, const struct site *site);

/* Each sets a field of the table on top. A flag that is false stays absent. */
void bind_set_text(lua_State *L, const char *key, const char *text);
void bind_set_flag(lua_State *L, const char *key, bool flag);
