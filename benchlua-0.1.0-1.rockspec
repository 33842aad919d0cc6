rockspec_format = "3.0"
package = "benchlua"
version = "0.1.0-1"

-- `make rock` packs this archive with the rockspec. `make git-rockspec` writes a copy whose source
-- is this clone's git URL instead.
source = { url = "file://benchlua-0.1.0.tar.gz" }

description = {
  summary = "A Lua-scriptable benchmark runner: how many threads, and what holds a program back?",
}

supported_platforms = { "linux" }

dependencies = { "lua >= 5.4, < 5.5", "luafilesystem >= 1.8", "argparse >= 0.7", "dkjson >= 2.5" }

build = {
  type = "make",
  build_variables = { CFLAGS = "$(CFLAGS)", LUA = "$(LUA)", LUA_CFLAGS = "-I$(LUA_INCDIR)" },
  install_variables = { PREFIX = "$(PREFIX)", BINDIR = "$(BINDIR)" },
}
