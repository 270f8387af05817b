#include "gpuopt/Recipe/Recipe.h"

#include "Bindings.h"
#include "Budget.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"

using namespace mlir;

namespace gpuopt {

/// Gives the library a `require` for its own modules, and hands over to it.
constexpr const char *bootstrap = R"lua(
  table.insert(package.searchers, 1, function(name)
    return assert(load(native.library[name:gsub("%.", "/") .. ".lua"], "=[gpuopt] " .. name))
  end)
  native.note_file(native.path)
  return require("core.main")()
)lua";

static int noteFile(lua_State *lua) {
  static_cast<RecipeResult *>(lua_touserdata(lua, lua_upvalueindex(1)))
      ->files.emplace_back(luaL_checkstring(lua, 1));
  return 0;
}

FailureOr<RecipeResult> runRecipe(MLIRContext *context, const RecipeOptions &options) {
  context->loadDialect<GPUOptDialect, transform::TransformDialect>();
  recipe::Session session(context, options);
  Watch watch({options.path, 1}, "scheduling");
  recipe::Budget budget(options.path);
  std::unique_ptr<lua_State, decltype(&lua_close)> state(budget.createState(), lua_close);
  lua_State *lua = state.get();
  luaL_openlibs(lua);
  recipe::pushBindings(lua, session);
  lua_pushlightuserdata(lua, &session.result);
  lua_pushcclosure(lua, noteFile, 1);
  lua_setfield(lua, -2, "note_file");
  lua_setglobal(lua, "native");

  if (luaL_loadbuffer(lua, bootstrap, strlen(bootstrap), "=[gpuopt]") != LUA_OK ||
      lua_pcall(lua, 0, 1, 0) != LUA_OK)
    return emitError(FileLineColLoc::get(context, options.path, 1, 0),
                     "the recipe could not be run: ")
           << Twine(luaL_tolstring(lua, -1, nullptr));
  if (lua_toboolean(lua, -1) == 0)
    return failure();
  return std::move(session.result);
}

} // namespace gpuopt
