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

local LOCKED_FETCH = [[
import sys, threading, time
from concurrent.futures import ThreadPoolExecutor
session = threading.Lock()

def fetch(page):
    with session:
        time.sleep(0.02)
    return page

with ThreadPoolExecutor(int(sys.argv[1])) as pool:
    print(sum(pool.map(fetch, range(40))))
]]

local STARVED_QUEUE = [[
import hashlib, queue, sys, threading
blocks = queue.SimpleQueue()

def derive(n):
    return hashlib.pbkdf2_hmac("sha256", b"%d" % n, b"salt", 60000)

def store():
    while block := blocks.get():
        hashlib.pbkdf2_hmac("sha256", block, b"salt", 6000)

workers = [threading.Thread(target=store) for _ in range(int(sys.argv[1]))]
for worker in workers:
    worker.start()
for n in range(60):
    blocks.put(derive(n))
for worker in workers:
    blocks.put(None)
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
  case("locked-fetch", "lock", "fetch", LOCKED_FETCH),
  -- Its workers block in the same function of the interpreter as at a lock.
  case("starved-queue", "serial", "derive", STARVED_QUEUE),
}
