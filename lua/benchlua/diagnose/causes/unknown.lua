-- The finding where no loss stands out. report/why/unknown.lua says why, and what would tell more.

---@type benchlua.CauseFile
return { meaning = "The evidence does not point to a cause." }
