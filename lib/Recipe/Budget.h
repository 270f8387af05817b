#ifndef GPUOPT_LIB_RECIPE_BUDGET_H
#define GPUOPT_LIB_RECIPE_BUDGET_H

#include <chrono>
#include <lua.hpp>

namespace gpuopt::recipe {

/// Limits the time and the memory that a recipe's Lua may use.
class Budget {
public:
  using Clock = std::chrono::steady_clock;

  /// A Lua state that draws on this budget. The caller closes it.
  lua_State *createState();
  static Budget &of(lua_State *lua);

  /// Starts the clock for `thread` and the coroutines that it makes.
  void enforce(lua_State *thread);
  /// Leaves room to report an overrun.
  void lift() { isEnforced = false; }
  /// Does not count time that the compiler spent for the recipe as the recipe's own.
  void refund(Clock::duration spent) { refunded += spent; }

private:
  static void *allocate(void *self, void *block, size_t oldSize, size_t newSize);
  static void checkClock(lua_State *lua, lua_Debug *event);

  bool isEnforced = false;
  size_t bytes = 0;
  Clock::time_point start;
  Clock::duration refunded{};
};

} // namespace gpuopt::recipe

#endif
