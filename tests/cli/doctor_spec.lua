local bench = require "benchlua"
local doctor = require "tests.support.doctor"
local files = require "benchlua.base.files"
local noise = require "benchlua.cli.doctor.noise"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local has = sandbox.has

describe("benchlua doctor", function()
  local box
  before_each(function() box = sandbox.new() end)

  it("has a line for each finding within 80 columns, and writes no file", function()
    local home = 'mkdir home && HOME="$PWD/home" XDG_STATE_HOME="$PWD/home" TMPDIR="$PWD/home"'
    local screen = doctor.screen(box, {}, "mkdir work && cd work && " .. home)
    assert.same({ "home" }, files.list(box:path "work"))
    assert.same({}, files.list(box:path "work/home"))
    local found = doctor.findings(box)
    assert.equal(12, #tables.keys(found))
    for name, finding in pairs(found) do
      has(screen, "\n  " .. name .. " ")
      sandbox.lacks(finding.detail, "check failed")
    end
    for line in screen:gmatch "[^\n]+" do
      assert.is_true(utf8.len(line) <= 80, line)
    end
    assert.same(
      { "yes", "no", "no" },
      { found.threads.status, found.MPI.status, found.Slurm.status }
    )
  end)

  it("names the MPI, and sends the user from a login node to a compute node", function()
    local programs = {
      mpirun = "printf 'HYDRA build details:\\n    Version:    4.0.2\\n'",
      srun = "echo slurm 23.11.4",
    }
    local found = doctor.findings(box, programs, "SLURM_JOB_ID=7 SLURMD_NODENAME=n1")
    assert.equal("Found mpirun (MPICH's Hydra) 4.0.2.", found.MPI.detail)
    assert.same({ name = "Slurm", status = "yes", detail = "Found Slurm 23.11." }, found.Slurm)
    found = doctor.findings(box, programs, "unset SLURMD_NODENAME; SLURM_JOB_ID=7")
    has(found.Slurm.user, "srun benchlua doctor")
  end)

  it("says yes only to an MPI whose ranks it can place", function()
    for said, status in pairs {
      ["Intel(R) MPI Library for Linux* OS, Version 2021.17"] = "yes",
      ["mpirun (Open MPI) 3.1.6"] = "partly",
    } do
      assert.equal(status, doctor.findings(box, { mpirun = ("echo '%s'"):format(said) }).MPI.status)
    end
  end)

  it("tells of a Slurm that is too old, and quotes a launcher that fails as plain text", function()
    local programs =
      { mpirun = "printf 'no \\033[31mlibmpi\\n' >&2; exit 127", srun = "echo slurm 20.11.9" }
    local screen = doctor.screen(box, programs):gsub("%s+", " ")
    has(screen, "MPI no `mpirun --version` failed: no ")
    sandbox.lacks(screen, "\27")
    has(screen, "Slurm partly Found Slurm 20.11; collectors on a job's nodes need 22.05.")
  end)

  it("calls others noisy by what its meter has seen of the allowed CPUs", function()
    local meter, share = require "benchlua.host.load.meter", nil
    local real = meter.share
    finally(function() meter.share = real end)
    meter.share = function() return share end
    local function look(busy)
      share = busy
      local check = tables.find(noise.CHECKS, function(it) return it.name == "others" end)
      return check.look { cpus = { bench.cpus()[1] } }
    end
    assert.same({ "quiet", "noisy" }, { look(0.01).status, look(0.5).status })
    has(look(1).detail, "used 1.0 of your 1 CPU")
  end)

  describe("on other machines' files", function()
    local read = files.read
    after_each(function() files.read = read end)

    local function look(name, recorded, here)
      files.read = function(path) return recorded[path:match "[^/]*$"] end
      local finding = tables.find(noise.CHECKS, function(it) return it.name == name end).look(here)
      files.read = read
      return finding
    end

    it("knows both switches of turbo, which have opposite senses", function()
      assert.equal("quiet", look("turbo", { no_turbo = "1\n" }).status)
      assert.equal("quiet", look("turbo", { boost = "0\n" }).status)
      assert.matches("write 1 to .*no_turbo", look("turbo", { no_turbo = "0\n" }).admin)
      assert.matches("write 0 to .*boost", look("turbo", { boost = "1\n" }).admin)
      assert.equal("unknown", look("turbo", {}).status)
    end)

    it("calls any governor but performance noisy", function()
      assert.equal("quiet", look("governor", {}, { governor = "performance" }).status)
      assert.equal("noisy", look("governor", {}, { governor = "performance, powersave" }).status)
      assert.equal("unknown", look("governor", {}, {}).status)
    end)

    it("weighs steal against the busy time, however long the machine was idle", function()
      local found = look("steal", { stat = "cpu  80 0 10 99999 0 0 0 10 0 0\n" })
      assert.equal("noisy", found.status)
      has(found.detail, "10.0%")
      assert.equal("quiet", look("steal", { stat = "cpu  990 0 0 0 0 0 0 10 0 0\n" }).status)
    end)
  end)
end)
