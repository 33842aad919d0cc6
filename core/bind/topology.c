/* Which CPUs share a socket, a NUMA node, a last-level cache or a core, from hwloc. */
#include <errno.h>
#include <hwloc.h>

#include "../cpuset.h"
#include "bind.h"

/* Sets `key` to the CPU list of each object at `depth` that has CPUs. */
static void topology_add(lua_State *L, hwloc_topology_t topology, const char *key, int depth) {
  lua_newtable(L);
  for (hwloc_obj_t each = NULL; (each = hwloc_get_next_obj_by_depth(topology, depth, each));) {
    char list[5 * CPUSET_LIMIT];
    if (hwloc_bitmap_list_snprintf(list, sizeof list, each->cpuset) <= 0) continue;
    lua_pushstring(L, list);
    lua_rawseti(L, -2, luaL_len(L, -2) + 1);
  }
  lua_setfield(L, -2, key);
}

static int topology_describe(lua_State *L) {
  hwloc_topology_t topology;
  if (hwloc_topology_init(&topology)) return bind_failure(L, errno, "hwloc");
  /* That component would move this thread to every CPU in turn. */
  hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  int error = hwloc_topology_load(topology) ? errno : 0;
  if (!error) {
    lua_newtable(L);
    topology_add(L, topology, "sockets", hwloc_get_type_depth(topology, HWLOC_OBJ_PACKAGE));
    topology_add(L, topology, "numa", HWLOC_TYPE_DEPTH_NUMANODE);
    topology_add(L, topology, "cores", hwloc_get_type_depth(topology, HWLOC_OBJ_CORE));
    hwloc_obj_t cache = hwloc_get_root_obj(topology);
    while (cache && !hwloc_obj_type_is_dcache(cache->type)) cache = cache->first_child;
    topology_add(L, topology, "caches", cache ? cache->depth : HWLOC_TYPE_DEPTH_UNKNOWN);
    if (cache) bind_set_integer(L, "cache_size", (lua_Integer)cache->attr->cache.size);
  }
  hwloc_topology_destroy(topology);
  return error ? bind_failure(L, error, "hwloc") : 1;
}

void bind_topology(lua_State *L) {
  static const luaL_Reg functions[] = {{"topology", topology_describe}, {0}};
  luaL_setfuncs(L, functions, 0);
}
