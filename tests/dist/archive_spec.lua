-- `make test-dist` provides ARCHIVE, and in TOOLCHAIN a conda environment with glibc 2.28.

local core = require "benchlua.core"
local files = require "benchlua.base.files"
local sandbox = require "tests.support.sandbox"
local text = require "benchlua.base.text"
local version = require "benchlua.base.version"

local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

local FOLDER = "opt/a földer"

-- A function with a C++ name, which works for a third of a second.
local WORKING = [[
#include <time.h>
void update(void) __asm__("_ZN5store6updateEv");
void update(void) {
  while (clock() < CLOCKS_PER_SEC / 3) {
    for (volatile int step = 0; step < 100000; step++) {}
  }
}
int main(void) { update(); }]]

local function given(variable) return text.shell_word(assert(core.realpath(os.getenv(variable)))) end

describe("the archive #dist", function()
  local box, top

  -- benchlua is on the PATH there through a symbolic link, and its own folder is read-only.
  local function on_bare_machine(command)
    return exits(
      0,
      box:sh(
        text.command { sandbox.root .. "/tests/dist/bare-machine.sh", "root" }
          .. (" %s/*/sysroot %s"):format(
            given "TOOLCHAIN",
            text.shell_word("PATH=/links:$PATH; " .. command)
          )
      )
    )
  end

  before_each(function()
    box = sandbox.new()
    local unpack = "mkdir -p root/links 'root/%s' && tar -xf %s -C 'root/%s'"
    exits(0, box:sh(unpack:format(FOLDER, given "ARCHIVE", FOLDER)))
    local names = files.list(box:path("root/" .. FOLDER))
    assert.equal(1, #names)
    top = ("root/%s/%s"):format(FOLDER, names[1])
    exits(0, box:sh(("ln -s '%s/bin/benchlua' root/links"):format(top:sub(#"root/"))))
  end)

  it("holds the manual, the completion, the examples and a licence for each package", function()
    has(top, "/benchlua-" .. version .. "-linux-")
    has(box:read(top .. "/share/man/man1/benchlua.1"), ".TH BENCHLUA")
    has(box:read(top .. "/share/bash-completion/completions/benchlua"), "complete")
    has(box:read(top .. "/share/benchlua/scripts/xz.lua"), "bench.experiment")
    local licenses = top .. "/share/licenses/benchlua/"
    local listed = box:read(licenses .. "README")
    for _, name in ipairs { "lua-5.4", "luafilesystem", "elfutils", "hwloc", "libstdcxx" } do
      has(listed, name)
    end
    for package in listed:gmatch "\n(%S+%-%d%S+): " do
      assert.is_string(files.list(box:path(licenses .. package))[1], package)
    end
    has(box:read(licenses .. "GPL-3.0"), "Version 3")
    has(box:read(top .. "/share/lua/5.4/argparse.lua"), "Permission is hereby granted")
    has(box:read(top .. "/share/lua/5.4/dkjson.lua"), "Permission is hereby granted")
  end)

  it("needs no symbol newer than glibc 2.28", function()
    local list = "cd '%s' && find bin lib -type f -exec readelf --version-info --wide {} +"
    local needs = exits(0, box:sh(list:format(top))).out
    has(needs, "Name: GLIBC_2.")
    for name in needs:gmatch "Name: GLIBC_(%S+)" do
      assert.is_true((tonumber(name:match "^2%.(%d+)") or math.huge) <= 28, name)
    end
  end)

  it("names no folder of the machine that built it", function()
    local search =
      text.command { "grep", "-rlE", "/tmp\\.[[:alnum:]]{10}/|_placehold_placehold", top }
    assert.equal("", exits(1, box:sh(search)).out)
  end)

  it("runs a script with collectors and a load on glibc 2.28 alone, as nobody", function()
    has(on_bare_machine("id -u; /lib64/libc.so.6").out:gsub("\n", " "), "65534 GNU C Library")
    has(on_bare_machine("/lib64/libc.so.6").out, "version 2.28")
    box:write(
      "root/x.lua",
      [[require("benchlua").experiment { command = "sleep 0.3", sweep = { load = { 0, 20 } }, runs = 1 }]]
    )
    on_bare_machine "benchlua /x.lua --out out; benchlua report out"
    local runs = box:runs "root/home/out"
    assert.same({ "ok", "ok" }, { runs[1].status, runs[2].status })
    assert.is_true(box:exists "root/home/out/runs/0001/threads.csv")
    assert.is_true(box:exists "root/home/out/report.html")
    assert.is_string(box:json("root/home/out/experiment.json").machine.topology.cores[1])
  end)

  it("samples a program there, with its C++ name and its source file", function()
    box:write("working.c", WORKING)
    exits(0, box:sh(given "TOOLCHAIN" .. "/bin/*-gnu-gcc -g -o root/working working.c"))
    on_bare_machine "benchlua run -r 1 --explain --out out /working"
    local frames = box:sh("cat root/home/out/explain/runs/*/stacks.jsonl").out
    has(frames:match '[^\n]*"store::update"[^\n]*', "working.c")
    assert.is_table(box:json("root/home/out/summary.json").answers[1].why.stacks)
  end)

  it("adds less than 2 MiB to a command's peak memory", function()
    exits(0, box:sh(("'%s/bin/benchlua' run -N -r 5 --out out /bin/true"):format(top)))
    assert.equal(5, #box:runs())
    for _, run in ipairs(box:runs()) do
      assert.is_true(run.max_rss < 2 << 20, run.max_rss)
    end
  end)

  it("keeps to its own libraries, and leaves the workload the user's", function()
    for _, name in ipairs { "libhwloc.so.15", "libdw.so.1", "libelf.so.1", "libxml2.so.16" } do
      box:write("other/" .. name, "not a library")
    end
    for _, name in ipairs { "lfs.so", "argparse.lua", "dkjson.lua" } do
      box:write("other/" .. name, "not a module")
    end
    local variables = {
      "LD_LIBRARY_PATH=" .. box:path "other",
      "LUA_CPATH=" .. box:path "other/?.so",
      "LUA_PATH=" .. box:path "other/?.lua",
      "PATH=/usr/bin:/bin",
    }
    box:write(
      "x.lua",
      [[require("benchlua").experiment { runs = 1, command = { "sh", "-c", "env; cat /proc/$$/maps" } }]]
    )
    local run = "env -i %s '%s/bin/benchlua' x.lua --out out"
    exits(0, box:sh(run:format(text.command(variables), top)))
    local seen = box:read "out/runs/0001/stdout"
    for _, variable in ipairs(variables) do
      has(seen, variable .. "\n")
    end
    has(seen, "libc.so")
    lacks(seen, FOLDER)
  end)
end)
