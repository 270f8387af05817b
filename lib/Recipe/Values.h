// Strings and attributes on Lua's stack.

#ifndef GPUOPT_LIB_RECIPE_VALUES_H
#define GPUOPT_LIB_RECIPE_VALUES_H

#include "mlir/IR/Builders.h"

#include <lua.hpp>

namespace gpuopt::recipe {

llvm::StringRef stringAt(lua_State *lua, int index);
void pushString(lua_State *lua, llvm::StringRef text);

/// Pushes a boolean, an integer, a string, or a list or dictionary of these.
void pushAttribute(lua_State *lua, mlir::Attribute attribute);

/// Pops an integer, a string, `true` or a list of these.
mlir::Attribute popAttribute(lua_State *lua, mlir::Builder &builder);

} // namespace gpuopt::recipe

#endif
