local bench = require "benchlua"
local random = require "benchlua.base.random"
local sandbox = require "tests.support.sandbox"
local stacks = require "tests.support.stacks"
local tables = require "benchlua.base.tables"

-- `cold` is what a C compiler calls a part of a function, and `grind` keeps no frame pointer.
local PROGRAM = [[package main
import ("os"; "syscall")
func mix(x *uint64) { for *x != 0 { *x |= 1 } }
//go:noinline
func grind(x *uint64) { mix(x) }
//go:noinline
func cold(x *uint64) {
  grind(x)
}
func main() {
  x := uint64(1)
  os.WriteFile("ready", nil, 0600)
  for len(os.Args) > 1 { syscall.Pause() }
  cold(&x)
}]]

-- One function, main.f, in the layout of Go 1.20.
local CARRIER = [[#include <fcntl.h>
#include <unistd.h>
int main(void) { creat("ready", 0600); pause(); }
asm(".section .rodata; header: .long 0xfffffff1, 0x08010000; .skip 64;"
    "names: .asciz \"main.f\"; values: .byte 0, 18, 100, 0; index: .long 0, 8;"
    ".long 0, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0; end: .skip 32;"
    ".section .noptrdata, \"aw\"; .quad header, names, 7, 7, index, 1, 1, names, 7, 7, values, 4, 4;"
    ".quad index, end - index, 0, index, 1, 1, 0, main, main + 100, main; .skip 144; .text");]]

local function pauses(stack) return stack and stack.state == "blocked" and stack.call == "pause" end

local function build(box, flags)
  box:write("p.go", PROGRAM)
  local command = 'GOCACHE="$PWD/cache" GOPROXY=off CGO_ENABLED=0 go build %s -o p p.go'
  sandbox.exits(0, box:sh(command:format(flags)))
end

describe("a stack of Go's #asan", function()
  for _, flags in ipairs { "", "-ldflags '-s -w'" } do
    it("has names, lines and inlined calls, built with: go build " .. flags, function()
      local box = sandbox.new()
      build(box, flags)
      local watch <close> = stacks.watch(box, { "./p" })
      local stack =
        watch:await "^runtime.goexit;runtime.main;main.main;main.cold;main.grind;main.mix$"
      local mix, grind, cold = table.unpack(stack.frames)
      assert.same({ box:path "p.go", 3, true }, { mix.file, mix.line, mix.inlined })
      assert.same({ 5, 8 }, { grind.line, cold.line, grind.inlined, stack.cut })
      local waiting <close> = stacks.watch(box, { "./p", "waits" })
      stack = waiting:await(pauses)
      assert.matches("^runtime.goexit;runtime.main;main.main;syscall.Pause;", stack.path)
    end)
  end

  -- Go's runtime would not survive these tables, so a C program carries them.
  it("is no crash if the tables are damaged", function()
    local box, dice = sandbox.new(), random.new(1)
    local sampler <close> = bench.sampler()
    box:write("p.c", CARRIER)
    sandbox.exits(0, box:sh "cc -no-pie p.c -o p")
    local whole, paths = box:read "p", {}
    local first = select(2, whole:find("\xf1\xff\xff\xff\0\0\1\8", 1, true)) + 64
    for round = 0, 60 do
      local bytes = whole
      for _ = 1, round > 0 and 3 or 0 do
        local at = first + dice:integer(80)
        bytes = bytes:sub(1, at - 1) .. string.char(dice:integer(256) - 1) .. bytes:sub(at + 1)
      end
      os.remove(box:path "ready")
      local path = box:write("mutant" .. round, bytes)
      os.execute("chmod +x " .. path)
      local process <close> = bench.spawn { path, cwd = box.dir }
      box:await "ready"
      paths[round] = sandbox.wait_for("a stack", function()
        local stack = tables.find(stacks.moment(sampler, { process.pid }).stacks, pauses)
        return stack and stacks.path(sampler:frames(stack))
      end)
    end
    assert.matches(";main.f;[%w_]*pause$", paths[0])
    assert.truthy(tables.find(paths, function(path) return path ~= paths[0] end))
  end)
end)
