local export_file = require "benchlua.app.export_file"
local files = require "benchlua.base.files"
local sandbox = require "tests.support.sandbox"
local small_disk = require "tests.support.small_disk"
local exits, has = sandbox.exits, sandbox.has

describe("an export's file", function()
  local box
  before_each(function() box = sandbox.new() end)

  it("keeps its mode, its links and its neighbors", function()
    box:sh "for f in plain target twin x.new; do echo 'the old text' > $f; done; chmod 640 plain"
    box:sh "ln -s target link; ln twin second; ln -s later dangling"
    for _, name in ipairs { "plain", "link", "second", "dangling", "x" } do
      export_file.write(box:path(name), "new")
    end
    assert.equal("newnewnewnewnewthe old text\n", box:sh("cat plain target twin later x x.new").out)
    assert.equal(tonumber("640", 8), files.mode(box:path "plain"))
  end)

  it("may be a descriptor or a pipe", function()
    local line = "benchlua run -r 1 --style none --export-csv %s true"
    has(exits(0, box:sh(line:format "/dev/stdout")).out, "command,mean")
    has(box:sh("mkfifo pipe; cat pipe & " .. line:format "pipe" .. "; wait").out, "command,mean")
  end)

  it("stays as it was on a full disk, in every format, linked or mounted #root", function()
    if not small_disk.is_possible() then return pending "it needs root" end
    local result = small_disk.sh(
      box,
      "64k",
      [[for f in json csv markdown asciidoc orgmode twin mounted; do echo old > disk/$f; done
      ln disk/twin disk/second; touch mounted; mount --bind disk/mounted mounted
      cat /dev/zero > disk/filler
      for case in json:disk/json csv:disk/csv markdown:disk/markdown asciidoc:disk/asciidoc \
        orgmode:disk/orgmode json:disk/twin json:mounted json:disk/absent; do
        benchlua run -r 1 --style none --export-${case%:*} ${case#*:} "true $(seq -s ' ' 2000)"
        echo $? $(cat ${case#*:})
      done; ls -A disk | wc -l]]
    )
    assert.equal(("2 old\n"):rep(7) .. "2\n9\n", result.out)
    has(result.err, "No space left")
  end)

  it("is like the summaries, which a full disk leaves whole #root", function()
    if not small_disk.is_possible() then return pending "it needs root" end
    local result = small_disk.sh(
      box,
      "1m",
      [[benchlua run -r 1 --out disk/out true; cp -r disk/out before; cat /dev/zero > disk/filler
      benchlua report disk/out --minimize user; [ $? = 2 ] && diff -r before disk/out]]
    )
    exits(0, result)
  end)
end)
