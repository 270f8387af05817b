#include "gpuopt/Recipe/Recipe.h"

#include "Bindings.h"
#include "Budget.h"
#include "Values.h"
#include "gpuopt/Recipe/Remedies.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"

using namespace mlir;

namespace gpuopt {

/// Gives the library a `require` for its own modules, and calls one of them.
constexpr const char *bootstrap = R"lua(
  table.insert(package.searchers, 1, function(name)
    return assert(load(native.library[name:gsub("%.", "/") .. ".lua"], "=[gpuopt] " .. name))
  end)
  local name, argument = ...
  return require(name)(argument)
)lua";

static int noteFile(lua_State *lua) {
  static_cast<RecipeResult *>(lua_touserdata(lua, lua_upvalueindex(1)))
      ->files.emplace_back(luaL_checkstring(lua, 1));
  return 0;
}

using LuaState = std::unique_ptr<lua_State, decltype(&lua_close)>;

/// Leaves the result on the stack, or else the error.
static bool callLibrary(lua_State *lua, recipe::Session &session, const char *name,
                        Attribute argument) {
  luaL_openlibs(lua);
  recipe::pushBindings(lua, session);
  lua_pushlightuserdata(lua, &session.result);
  lua_pushcclosure(lua, noteFile, 1);
  lua_setfield(lua, -2, "note_file");
  lua_setglobal(lua, "native");
  if (luaL_loadbuffer(lua, bootstrap, strlen(bootstrap), "=[gpuopt]") != LUA_OK)
    return false;
  lua_pushstring(lua, name);
  if (argument)
    recipe::pushAttribute(lua, argument);
  return lua_pcall(lua, argument ? 2 : 1, 1, 0) == LUA_OK;
}

FailureOr<RecipeResult> runRecipe(MLIRContext *context, const RecipeOptions &options) {
  context->loadDialect<GPUOptDialect, transform::TransformDialect>();
  recipe::Session session(context, options);
  session.result.files.push_back(options.path);
  Watch watch({options.path, 1}, "scheduling");
  recipe::Budget budget(options.path);
  LuaState lua(budget.createState(), lua_close);
  if (!callLibrary(lua.get(), session, "core.main", nullptr))
    return emitError(FileLineColLoc::get(context, options.path, 1, 0),
                     "the recipe could not be run: ")
           << Twine(luaL_tolstring(lua.get(), -1, nullptr));
  if (lua_toboolean(lua.get(), -1) == 0)
    return failure();
  return std::move(session.result);
}

std::vector<Remedy> proposeRemedies(ModuleOp scheduled, const Symptom &symptom) {
  Builder builder(scheduled.getContext());
  Attribute argument = recipe::Record(builder.getContext())
                           .text("kind", symptom.kind)
                           .number("statement", symptom.statement + 1)
                           .number("access", symptom.access + 1)
                           .number("width", symptom.width)
                           .text("kernel", symptom.kernel)
                           .number("threads", symptom.threads)
                           .number("resident_blocks", symptom.residentBlocks)
                           .done();
  RecipeOptions options;
  recipe::Session session(builder.getContext(), options);
  session.result.scheduled = scheduled.clone();
  LuaState lua(luaL_newstate(), lua_close);
  if (!callLibrary(lua.get(), session, "auto.remedies", argument)) {
    emitError(scheduled.getLoc(), luaL_tolstring(lua.get(), -1, nullptr));
    return {};
  }
  std::vector<Remedy> remedies;
  for (auto pair :
       cast<ArrayAttr>(recipe::popAttribute(lua.get(), builder)).getAsRange<ArrayAttr>())
    remedies.push_back({cast<StringAttr>(pair[0]).str(), cast<StringAttr>(pair[1]).str()});
  return remedies;
}

} // namespace gpuopt
