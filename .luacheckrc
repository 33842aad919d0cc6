std = "lua54"
max_line_length = 100
self = false
exclude_files = { "build", "results", "tests/fixtures" }

files["tests"] = { std = "+busted" }

-- Declarations for editors: the functions have parameters but no bodies.
files["lua/benchlua/core.lua"] = { unused_args = false }
