#include "Budget.h"

#include "gpuopt/Limits/Limits.h"

#include <cstdlib>

namespace gpuopt::recipe {

constexpr int instructionsPerCheck = 1000;
constexpr int maxFramesSearched = 200;

Budget::Budget(llvm::StringRef path)
    : watch({path, 1}, limits.recipeSeconds,
            "the recipe is still running after " + std::to_string(limits.recipeSeconds) +
                " s; look for an endless loop, or raise --recipe-time-limit") {}

lua_State *Budget::createState() { return lua_newstate(allocate, this); }

Budget &Budget::of(lua_State *lua) {
  void *self = nullptr;
  lua_getallocf(lua, &self);
  return *static_cast<Budget *>(self);
}

/// The innermost line of the user's. The watch asks only while Lua waits in a C function.
static void findLine(lua_State *thread, SourceLine &place) {
  lua_Debug frame;
  for (int level = 0; level < maxFramesSearched && lua_getstack(thread, level, &frame); ++level) {
    lua_getinfo(thread, "Sl", &frame);
    if (frame.source[0] == '@' && frame.currentline > 0) {
      place = {frame.source + 1, static_cast<unsigned>(frame.currentline)};
      return;
    }
  }
}

void Budget::enforce(lua_State *thread) {
  isEnforced = true;
  watch.locate = [thread](SourceLine &place) { findLine(thread, place); };
  lua_sethook(thread, checkClock, LUA_MASKCOUNT, instructionsPerCheck);
}

void Budget::lift() {
  isEnforced = false;
  watch.isPaused = true;
  watch.locate = nullptr;
}

void Budget::exempt(llvm::function_ref<void()> work) {
  bool wasPaused = watch.isPaused.exchange(true);
  work();
  watch.isPaused = wasPaused;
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
  size_t maxBytes = size_t{limits.recipeMegabytes} << 20;
  if (budget.isEnforced && (newSize > maxBytes || others + newSize > maxBytes))
    return nullptr;
  void *moved = std::realloc(block, newSize);
  if (moved)
    budget.bytes = others + newSize;
  return moved;
}

void Budget::checkClock(lua_State *lua, lua_Debug * /*event*/) {
  Budget &budget = of(lua);
  if (!budget.watch.isLate())
    return;
  // From now on every instruction fails, so pcall cannot keep the recipe alive.
  lua_sethook(lua, checkClock, LUA_MASKCOUNT, 1);
  lua_pushstring(lua, budget.watch.overrun.c_str());
  lua_error(lua);
}

} // namespace gpuopt::recipe
