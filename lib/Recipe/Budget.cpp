#include "Budget.h"

#include <cstdlib>

namespace gpuopt::recipe {

constexpr size_t maxBytes = size_t{1} << 30;
constexpr std::chrono::seconds maxLuaTime(10);
/// Ends a recipe that gives commands for ever.
constexpr std::chrono::seconds maxTotalTime(120);
constexpr int instructionsPerCheck = 200;

lua_State *Budget::createState() { return lua_newstate(allocate, this); }

Budget &Budget::of(lua_State *lua) {
  void *self = nullptr;
  lua_getallocf(lua, &self);
  return *static_cast<Budget *>(self);
}

void Budget::enforce(lua_State *thread) {
  isEnforced = true;
  start = Clock::now();
  lua_sethook(thread, checkClock, LUA_MASKCOUNT, instructionsPerCheck);
}

void *Budget::allocate(void *self, void *block, size_t oldSize, size_t newSize) {
  Budget &budget = *static_cast<Budget *>(self);
  // Without a block, Lua passes the kind of object in place of a size.
  size_t others = budget.bytes - (block ? oldSize : 0);
  if (newSize == 0) {
    std::free(block);
    budget.bytes = others;
    return nullptr;
  }
  if (budget.isEnforced && (newSize > maxBytes || others + newSize > maxBytes))
    return nullptr;
  void *moved = std::realloc(block, newSize);
  if (moved)
    budget.bytes = others + newSize;
  return moved;
}

void Budget::checkClock(lua_State *lua, lua_Debug * /*event*/) {
  Budget &budget = of(lua);
  Clock::duration total = Clock::now() - budget.start;
  bool isLuaLate = total - budget.refunded > maxLuaTime;
  if (!isLuaLate && total <= maxTotalTime)
    return;
  // From now on every instruction fails, so pcall cannot keep the recipe alive.
  lua_sethook(lua, checkClock, LUA_MASKCOUNT, 1);
  lua_pushfstring(lua, "the recipe is still running after %d seconds; look for an endless loop",
                  static_cast<int>((isLuaLate ? maxLuaTime : maxTotalTime).count()));
  lua_error(lua);
}

} // namespace gpuopt::recipe
