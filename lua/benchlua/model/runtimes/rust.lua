-- Rust's standard library, which is linked into the program.

-- stylua: ignore
---@type benchlua.Runtime
return {
  name = "Rust's standard library",
  sources = { "^/rustc/" },
  waits = {
    { kind = "lock", what = "a mutex", functions = { "Mutex.*lock_contended" } },
    { kind = "lock", what = "a read-write lock", functions = { "RwLock.*_contended" } },
  },
}
