-- Python programs whose author's function is to be named. The labels are model-labelled.

local PYTHON = require("tests.causes.inputs").PYTHON

local HOLDER = [[
import os, sys, zlib
from concurrent.futures import ThreadPoolExecutor
BLOB = os.urandom(60000)

def count_peaks(data):
    peaks = 0
    for i in range(1, len(data) - 1):
        peaks += data[i - 1] < data[i] > data[i + 1]
    return peaks

def squeeze(_):
    return count_peaks(zlib.compress(BLOB))

with ThreadPoolExecutor(int(sys.argv[1])) as pool:
    print(sum(pool.map(squeeze, range(120))))
]]

local UNEVEN_POOL = [[
import multiprocessing, sys
from fractions import Fraction

def harmonic(terms):
    return float(sum(Fraction(1, n % 400 + 1) for n in range(terms)))

def integrate(terms):
    return harmonic(terms)

with multiprocessing.Pool(int(sys.argv[1])) as pool:
    print(pool.map(integrate, [60000, 300000], 1))
]]

local SERIAL_LOAD = [[
import json, multiprocessing, sys

def load_catalog():
    text = json.dumps([{"id": n, "tags": ["a", "b"]} for n in range(5000)])
    for _ in range(150):
        catalog = json.loads(text)
    return len(catalog)

def score(limit):
    total = 0
    for n in range(limit):
        total += n * n % 7
    return total

size = load_catalog()
with multiprocessing.Pool(int(sys.argv[1])) as pool:
    print(sum(pool.map(score, [size * 40] * 40, 1)))
]]

local function case(name, cause, guilty, source)
  local files, command = { ["app.py"] = source }, PYTHON .. " app.py {threads}"
  return {
    name = name,
    cause = cause,
    guilty = guilty,
    needs = PYTHON,
    files = files,
    command = command,
  }
end

return {
  case("gil-holder", "lock", "count_peaks", HOLDER),
  -- The time is in the standard library's fractions.py.
  case("uneven-pool", "imbalance", "harmonic", UNEVEN_POOL),
  -- And here in the C part of its json.
  case("serial-load", "serial", "load_catalog", SERIAL_LOAD),
}
