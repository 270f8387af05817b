#ifndef GPUOPT_LIB_RECIPE_BINDINGS_H
#define GPUOPT_LIB_RECIPE_BINDINGS_H

#include "Session.h"

#include <lua.hpp>

namespace gpuopt::recipe {

/// Pushes the table of functions that recipes/core is written over. Recipes never see it.
void pushBindings(lua_State *lua, Session &session);

} // namespace gpuopt::recipe

#endif
