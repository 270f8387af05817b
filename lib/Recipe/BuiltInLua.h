#ifndef GPUOPT_RECIPE_BUILTINLUA_H
#define GPUOPT_RECIPE_BUILTINLUA_H

#include <initializer_list>

namespace gpuopt::recipe {

struct LibraryFile {
  /// Its path under recipes/.
  const char *name;
  const char *text;
};

/// The Lua files that are built in.
extern const std::initializer_list<LibraryFile> library;

} // namespace gpuopt::recipe

#endif
