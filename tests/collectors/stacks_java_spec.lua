-- JAVAS lists the programs, with spaces between them. `make test-machines` tries JDK 21 and 25.

local files = require "benchlua.base.files"
local machines = require "tests.support.machines"
local sandbox = require "tests.support.sandbox"
local stacks = require "tests.support.stacks"
local text = require "benchlua.base.text"

local PROGRAM = [[
package shop;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;
public class App {
  static final Lock LOCK = new ReentrantLock();
  static long[] from = new long[64], to = new long[64];
  static void größe() {
    synchronized (App.class) {} // monitor
  }
  static void locks() { LOCK.lock(); } // lock
  static Object takes() throws Exception { return new SynchronousQueue<>().take(); } // queue
  static Object naps(int depth) throws Exception {
    if (depth > 0) return naps(depth - 1);
    Thread.sleep(600000); // asleep
    return null;
  }
  static synchronized void waits() throws Exception {
    LOCK.lock();
    ExecutorService pool = Executors.newCachedThreadPool();
    pool.submit(App::größe);
    pool.submit(App::locks);
    pool.submit(App::takes);
    pool.submit(() -> naps(400));
    Executors.newFixedThreadPool(1).submit(() -> {});
    pool.submit(() -> naps(0)).get(); // join
  }
  static long mix(long x) { while (x % 1024 != 0) x = x * 5 + 1; return x; } // mixing
  static long copy(int n) { System.arraycopy(from, 0, to, 0, n & 63); return to[1]; } // copying
  static long round(long x) { return mix(x + 1) + copy((int) x); } // round
  static void spins() { for (long x = 0; ; x++) from[0] = round(x); } // spinning
  static long tick(long x) { return to[1] + x; }
  static long step(long x) { return tick(x) + 1; }
  static void steps() { for (long x = 0; ; x++) from[0] = step(x); }
  public static void main(String[] arguments) throws Exception {
    if (arguments[0].equals("steps")) steps();
    if (arguments[0].equals("waits")) waits(); else spins(); // main
  }
}
]]

local FILE = "shop/App.java"

-- The classes are compiled once, and each spec has a new folder.
local classes

local function watch(java, source, ...)
  local box = sandbox.new()
  if not classes then
    box:write(FILE, PROGRAM)
    local javac = "javac -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData -encoding UTF-8 "
    sandbox.exits(0, box:sh(javac .. FILE))
    classes = files.read(box:path "shop/App.class")
  end
  box:write("shop/App.class", classes)
  return stacks.watch(box, { java, "-XX:-UsePerfData", ... }, source)
end

local function await(watched, pattern) return machines.await(watched, FILE, PROGRAM, pattern) end

for _, java in ipairs(text.split(os.getenv "JAVAS" or "java", " ")) do
  describe(java .. " #asan", function()
    it("has the lines of blocked threads, and tells what they wait for", function()
      local watched <close> = watch(java, stacks.SOURCES[1], "shop.App", "waits")
      local wanted = {
        { "lock", "größe:monitor$" },
        { "lock", "locks:lock$" },
        { "futex", "takes:queue$" },
        { "sleep", "naps:asleep shop.App.lambda%$waits%$%d:join$" },
        { "join", "waits:join shop.App.main:main$" },
      }
      local missing, deep, idle = #wanted, false, false
      watched:await(function(stack)
        local path, told = machines.path(stack, FILE, PROGRAM), machines.told(stack)
        for _, each in ipairs(stack.state == "blocked" and not stack.cut and wanted or {}) do
          if not each.seen and told.kind == each[1] and path:find("^shop.App." .. each[2]) then
            assert.equal(FILE, told.authors[1].file)
            each.seen, missing = true, missing - 1
          end
        end
        deep = deep or stack.cut and path:find "^shop.App.naps%*?:asleep shop.App.naps%*?:"
        idle = idle or told.waits_in == "an idle thread pool" and path == ""
        return missing == 0 and deep and idle
      end)
    end)

    it("has the line of an interpreted method that runs", function()
      local watched <close> = watch(java, stacks.SOURCES[1], "-Xint", "shop.App", "spins")
      await(watched, "^running shop.App.mix:mixing shop.App.round:round shop.App.spins:spinning")
    end)

    it("skips no caller while compiled code enters or leaves the interpreter", function()
      local flags = { "-XX:TieredStopAtLevel=1", "-XX:CompileCommand=exclude,shop.App::tick" }
      local watched <close> =
        watch(java, stacks.SOURCES[1], "-XX:-Inline", flags[1], flags[2], "shop.App", "steps")
      await(watched, "^running shop.App.tick:")
      for _, path in ipairs(machines.paths(watched, FILE, PROGRAM, 150)) do
        local callers = path:gsub("shop.App.", ""):gsub(":%w+", ""):gsub("^tick step", "step")
        assert.equal("steps main", (callers:gsub("^step ", "")))
      end
    end)

    for _, source in ipairs(stacks.SOURCES) do
      it("has inlined methods, and native callers, by " .. source, function()
        local watched <close> = watch(java, source, "shop.App", "spins")
        local stack =
          await(watched, "^running shop.App.mix%*:mixing shop.App.round%*?:round .*:main$")
        assert.matches("JavaMain;.*;shop.App.main;", stack.path)
        assert.same({ "work", "shop.App.mix" }, { stack.kind, stack.authors[1].name })
      end)

      it("has only the true callers of small compiled methods, by " .. source, function()
        local watched <close> = watch(java, source, "-XX:-Inline", "shop.App", "spins")
        await(watched, "^running shop.App.mix:")
        for _, path in ipairs(machines.paths(watched, FILE, PROGRAM, 40)) do
          local callers = path:gsub("shop.App.", ""):gsub(":%w+", ""):gsub("^mix round", "round")
          assert.equal("spins main", (callers:gsub("^copy round", "round"):gsub("^round ", "")))
        end
      end)
    end
  end)
end

describe("a program that only looks like HotSpot #asan", function()
  it("keeps its native frames, and gets a note", function()
    local box = sandbox.new()
    -- Its table never ends, and every word of it leads back to the table.
    box:write(
      "tables.c",
      [[void *gHotSpotVMStructs = &gHotSpotVMStructs, *gHotSpotVMTypes = &gHotSpotVMTypes;]]
    )
    stacks.compile(box, "-O2 -rdynamic tables.c", "libjvm.so")
    local watched <close> = stacks.watch(box, { box:path "libjvm.so", "generates" })
    watched:await "main;generates;%?$"
    sandbox.has(watched.sampler:shortfall(), "libjvm.so is shown with its native functions only")
  end)
end)
