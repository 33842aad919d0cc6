/* Which CPUs share a socket, a NUMA node, a last-level cache or a core, from hwloc. */
#include <errno.h>
#include <hwloc.h>

#include "../cpuset.h"
#include "bind.h"

/* Appends the object's CPU list, if it has CPUs, to the table on top of the stack. */
static void topology_append(lua_State *L, hwloc_obj_t object) {
  char list[5 * CPUSET_LIMIT];
  if (hwloc_bitmap_list_snprintf(list, sizeof list, object->cpuset) <= 0) return;
  lua_pushstring(L, list);
  lua_rawseti(L, -2, luaL_len(L, -2) + 1);
}

/* Sets `key` to the CPU list of each object of `type`. They are looked for above each CPU, since
 * hwloc keeps one type at several depths on an uneven machine, such as one with a CPU offline. */
static void topology_add(lua_State *L, hwloc_topology_t topology, const char *key,
                         hwloc_obj_type_t type) {
  lua_newtable(L);
  hwloc_obj_t last = NULL;
  for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu));) {
    hwloc_obj_t above = hwloc_get_ancestor_obj_by_type(topology, type, cpu);
    if (above && above != last) topology_append(L, above);
    last = above;
  }
  lua_setfield(L, -2, key);
}

/* NUMA nodes hang beside the tree of CPUs, in a list of their own. */
static void topology_add_numa(lua_State *L, hwloc_topology_t topology) {
  lua_newtable(L);
  hwloc_obj_t node = NULL;
  while ((node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node))) {
    topology_append(L, node);
  }
  lua_setfield(L, -2, "numa");
}

static int topology_describe(lua_State *L) {
  hwloc_topology_t topology;
  if (hwloc_topology_init(&topology)) return bind_failure(L, errno, "hwloc");
  /* hwloc's x86 component would move this thread to every CPU in turn. */
  hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  int error = hwloc_topology_load(topology) ? errno : 0;
  if (!error) {
    lua_newtable(L);
    topology_add(L, topology, "sockets", HWLOC_OBJ_PACKAGE);
    topology_add_numa(L, topology);
    topology_add(L, topology, "cores", HWLOC_OBJ_CORE);
    hwloc_obj_t cache = hwloc_get_root_obj(topology);
    while (cache && !hwloc_obj_type_is_dcache(cache->type)) cache = cache->first_child;
    topology_add(L, topology, "caches", cache ? cache->type : HWLOC_OBJ_L3CACHE);
    if (cache) bind_set_integer(L, "cache_size", (lua_Integer)cache->attr->cache.size);
  }
  hwloc_topology_destroy(topology);
  return error ? bind_failure(L, error, "hwloc") : 1;
}

void bind_topology(lua_State *L) {
  static const luaL_Reg functions[] = {{"topology", topology_describe}, {0}};
  luaL_setfuncs(L, functions, 0);
}
