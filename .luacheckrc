std = "lua54"
-- stylua lays out the code; it does not touch comments and long strings.
max_code_line_length = false
max_comment_line_length = 100
max_string_line_length = 140
self = false
exclude_files = { "build", "results", "tests/fixtures" }

files["tests"] = { std = "+busted" }

-- Declarations for editors: the functions have parameters but no bodies.
files["lua/benchlua/core"] = { unused_args = false, ignore = { "241" } }
