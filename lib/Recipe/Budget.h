#ifndef GPUOPT_LIB_RECIPE_BUDGET_H
#define GPUOPT_LIB_RECIPE_BUDGET_H

#include "gpuopt/Limits/Watch.h"

#include <lua.hpp>

namespace gpuopt::recipe {

/// Limits the time and the memory that a recipe's Lua may use.
class Budget {
public:
  explicit Budget(llvm::StringRef path);

  /// A Lua state that draws on this budget. The caller closes it.
  lua_State *createState();
  static Budget &of(lua_State *lua);

  /// Starts the clock for `thread` and the coroutines that it makes.
  void enforce(lua_State *thread);
  /// Leaves room to report an overrun.
  void lift();
  /// Runs `work`, which must not raise a Lua error, with the clock stopped.
  void exempt(llvm::function_ref<void()> work);

private:
  static void *allocate(void *self, void *block, size_t oldSize, size_t newSize);
  static void checkClock(lua_State *lua, lua_Debug *event);

  Watch watch;
  bool isEnforced = false;
  size_t bytes = 0;
};

} // namespace gpuopt::recipe

#endif
