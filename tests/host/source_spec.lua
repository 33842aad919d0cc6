local core = require "benchlua.core"
local sandbox = require "tests.support.sandbox"
local source = require "benchlua.host.source"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local SECOND = 1000000000

describe("a source file that stacks name", function()
  local box, written

  -- The program was built, and its interpreter started, so long after the file was written.
  local function known(seconds, fields)
    local time = written + seconds * SECOND
    local built = { solver = { modified = time, changed = time } }
    return tables.merge({ built = built, loaded = time, java = {} }, fields or {})
  end

  local function problem(name, library, facts)
    local content, why = source.read(box:path(name), library, facts or known(1000))
    assert.is_nil(content)
    return why
  end

  before_each(function()
    box = sandbox.new()
    box:write("heat.c", "one\ntwo\n")
    written = select(2, core.stamp(box:path "heat.c"))
  end)

  it("is read as people save it, also through a link", function()
    box:write("my café/a\255.c", "\239\187\191one\r\n\ttwo")
    sandbox.exits(0, box:sh "ln -s my* link")
    for _, name in ipairs { "my café/a\255.c", "link/a\255.c" } do
      assert.equal("one\n\ttwo", source.read(text.utf8(box:path(name)), "solver", known(1000)))
    end
  end)

  it("is left out if it is newer than its program, whatever date it was given", function()
    assert.equal("it was changed after solver was built", problem("heat.c", "solver", known(-1)))
    sandbox.exits(0, box:sh "touch -d 2001-01-01 heat.c")
    assert.equal("it was changed after solver was built", problem("heat.c", "solver", known(-2)))
    assert.equal("it is not known when other was built", problem("heat.c", "other"))
  end)

  it("is left out if it was changed after its interpreter started", function()
    for _, library in ipairs { "[python]", "[javascript]" } do
      assert.equal("one\ntwo\n", source.read(box:path "heat.c", library, known(0)))
      assert.equal(
        "it was changed after the program started",
        problem("heat.c", library, known(-1))
      )
    end
    assert.matches("translation", problem("heat.ts", "[javascript]"))
  end)

  it("is left out unless it is a regular file of plain text and a usual size", function()
    sandbox.exits(
      0,
      box:sh "mkfifo fifo; truncate -s 1G huge; printf 'a\\0' > wide; printf 'a\\rb' > mac"
    )
    for name, why in pairs {
      fifo = "not a regular file",
      ["/dev/zero"] = "not a regular file",
      ["."] = "not a regular file",
      huge = "larger than 4 MiB",
      wide = "not plain text",
      mac = "carriage returns",
      gone = "not found",
    } do
      sandbox.has(problem(name, "solver"), why)
    end
    assert.same({ nil, "it was not found" }, { source.read("README.md", "solver", known(1000)) })
  end)

  it("is left out where a container or another user may see something else", function()
    assert.matches("container", problem("heat.c", "solver", known(1, { shared = {} })))
    assert.truthy(source.read(box:path "heat.c", "solver", known(1, { shared = { box.dir } })))
    sandbox.exits(0, box:sh "chmod 600 heat.c")
    assert.matches(
      "may not read",
      problem("heat.c", "solver", known(1000, { stranger = core.uid + 1 }))
    )
  end)

  it("is found for Java from the class that was loaded", function()
    local function read(class_path, seconds)
      local java = { { folder = box.dir, class_path = class_path } }
      local content, why =
        source.read("shop/Cart.java", "[java]", known(seconds or 1000, { java = java }))
      return content or why
    end
    box:write("src/shop/Cart.java", "plain")
    box:write("app/src/main/java/shop/Cart.java", "maven")
    box:write("app/target/app.jar", "PK shop/Cart.class")
    box:write("app/target/a.jar", "PK other/Main.class")
    box:write("out/shop/Cart.class", "")
    assert.same(
      { "plain", "maven", "plain", "it was not found" },
      { read "lib:out", read "app/target/*:out", read "src/shop/Cart.java:.", read "." }
    )
    assert.equal("Cart.class was changed after the program started", read("out", -1))
    sandbox.exits(0, box:sh "touch -d 2001-01-01 out/shop/Cart.class")
    assert.equal("it was changed after Cart.class was built", read "out")
    box:write("shop/Cart.java", "another of that name")
    assert.equal("it was not found", read "out")
  end)
end)
