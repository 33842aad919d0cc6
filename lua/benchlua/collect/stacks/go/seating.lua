-- Finds runtime.allgs, the list of a process's goroutines, and chooses which to sample. There may
-- be millions, so there is a fixed number of seats, and goroutines take turns if those are too few.

local memory = require "benchlua.collect.stacks.memory"

local seating = {}

---This is GOROUTINES_MOST of core/sampler/goroutines.h.
local SEATS = 256

---Where a runtime.g has its own address.
local SELF = 72

---The linker puts small variables first, so the list is within these bytes of them.
local FIRST_VARIABLES = 1 << 20

local MOST_GOROUTINES = 1 << 28

---If seats are short, a goroutine keeps its seat for TRIAL moments at first, and for TENURE moments
---after it was seen to move.
local TRIAL, TENURE = 16, 100

---@class benchlua.GoSeat
---@field thread benchlua.LiveThread what the samples call its goroutine
---@field due number the moment from which another may have it
---@field is_new boolean?
---@field parked benchlua.LiveStack?

---@class benchlua.GoSeating
---@field seats benchlua.GoSeat[]
---@field order benchlua.GoroutineOrder with the address of the goroutine in each
---@field private [any] any
local Seating = {}
Seating.__index = Seating

local function is_goroutine(heap, address)
  return address ~= 0 and heap:number(address + SELF) == address
end

---Tests for a slice of goroutines. It checks two entries, since a thread's record also begins with
---one.
local function is_list(heap, bytes, at)
  local start, count, room = string.unpack("i8i8i8", bytes, at)
  return count > 1
    and count <= room
    and room < MOST_GOROUTINES
    and is_goroutine(heap, heap:number(start))
    and is_goroutine(heap, heap:number(start + 8))
end

---Finds the list without a symbol, as the only slice of goroutines. A bare pointer to them may look
---like one too. That is smaller and so lies earlier, which is why the search runs backwards.
---@param task benchlua.CoreTask
---@param program benchlua.GoProgram
---@param guess integer? the offset that the same file had in another process
---@return integer? offset among its variables
function seating.find(task, program, guess)
  local heap, slice = memory.of(task), guess and task:read(program.variables + guess, 24)
  if slice and is_list(heap, slice, 1) then return guess end
  local bytes = task:read(program.variables, math.min(program.size or 0, FIRST_VARIABLES)) or ""
  for offset = #bytes // 8 * 8 - 24, 0, -8 do
    if is_list(heap, bytes, offset + 1) then return offset end
  end
end

---@private
function Seating:vacancy(after, moment)
  if #self.seats < SEATS then return #self.seats + 1 end
  for index = after + 1, SEATS do
    if self.seats[index].due <= moment then return index end
  end
end

---@private
function Seating:seat(index, address, moment)
  local process, seat = self.process, self.seats[index] or {}
  seat.thread = seat.thread
    or {
      pid = process.pid,
      tid = 0,
      goroutine = index,
      name = "goroutine",
      program = process.name,
      rank = process.rank,
    }
  seat.due, seat.is_new = moment + TRIAL, true
  self.seated[self.order[index] or 0] = nil
  self.seats[index], self.order[index], self.seated[address] = seat, address, true
end

---Seats the goroutines whose turn it is. The list never shrinks, as its records are used again.
---@param task benchlua.CoreTask
---@param moment integer
function Seating:refresh(task, moment)
  local heap, index = memory.of(task), 0
  local start, count = heap:number(self.address), heap:number(self.address + 8)
  if count <= #self.seats then return end
  self.turn = self.turn % count
  local window = heap:read(start + 8 * self.turn, 8 * math.min(SEATS, count - self.turn)) or ""
  for at = 1, #window, 8 do
    local address = string.unpack("i8", window, at)
    if not self.seated[address] and is_goroutine(heap, address) then
      local vacancy = self:vacancy(index, moment)
      if not vacancy then return end
      self:seat(vacancy, address, moment)
      index = vacancy
    end
    self.turn = self.turn + 1
  end
end

---@param seat benchlua.GoSeat
---@param goroutine benchlua.Goroutine? nil if it has ended
---@param parked benchlua.LiveStack? where it waits, if it is on no thread
---@param moment integer
function seating.note(seat, goroutine, parked, moment)
  if not goroutine then
    seat.due = moment
  elseif goroutine.thread or parked ~= seat.parked and not seat.is_new then
    seat.due = moment + TENURE
  end
  seat.parked, seat.is_new = parked, nil
end

---@param process table the sampler's entry
---@param address integer of the list
---@param layout {status_at: integer, thread_at: integer}
---@return benchlua.GoSeating
function seating.new(process, address, layout)
  local order = { status_at = layout.status_at, thread_at = layout.thread_at }
  return setmetatable(
    { process = process, address = address, order = order, seats = {}, seated = {}, turn = 0 },
    Seating
  )
end

return seating
