/* The part of the sampler's bindings that names code. */
#pragma once

#include "../../bind/bind.h"
#include "../code/site.h"

/* A list of the binaries that were named so far, each with its tables. NULL is an empty one. */
struct names;

void names_push_site(lua_State *L, struct names **known, const struct site *site);
void names_free(struct names *known);

void bind_names(lua_State *L);
