-- SPDX-License-Identifier: GPL-3.0-or-later
-- Calls, tables, sorting, patterns, compilation and errors.
local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
local function tree(d) return d > 0 and { l = tree(d - 1), r = tree(d - 1), v = "n" .. d } or false end
local function dump(t)
  if type(t) ~= "table" then return string.format("%q", t) end
  local parts = {}
  for k, v in pairs(t) do parts[#parts + 1] = k .. "=" .. dump(v) end
  return "{" .. table.concat(parts, ",") .. "}"
end
local seed, sum = 1, 0
for _ = 1, 80 do
  sum = sum + fib(22)
  local a = {}
  for i = 1, 3000 do seed = seed * 16807 % 2147483647; a[i] = seed end
  table.sort(a, function(x, y) return x < y end)
  for i, x in ipairs(a) do a[i] = string.format("%x", x) end
  sum = sum + #table.concat(a, " "):gsub("([a-f]+)(%d)", function(p, q) return q .. p:upper() end)
  sum = sum + #dump(load("return " .. dump(tree(10)))())
  for i = 1, 100 do
    if not pcall(load("local x = ... if x % 3 > 0 then error('e' .. x) end return x * " .. i), i) then
      sum = sum + 1
    end
  end
end
print(sum)
