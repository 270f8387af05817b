// Lua raises errors as C++ exceptions, so nothing here calls it from inside MLIR or isl.

#include "Bindings.h"

#include "Budget.h"
#include "BuiltInLua.h"
#include "DependenceQueries.h"
#include "Estimates.h"
#include "Queries.h"
#include "SkeletonQueries.h"
#include "Values.h"
#include "gpuopt/Limits/InputFile.h"
#include "gpuopt/Limits/Limits.h"
#include "gpuopt/Schedule/Lookup.h"
#include "gpuopt/Support/Suggest.h"
#include "gpuopt/TransformOps/TransformOps.h"

using namespace mlir;

namespace gpuopt::recipe {

static Session &sessionOf(lua_State *lua) {
  return *static_cast<Session *>(lua_touserdata(lua, lua_upvalueindex(1)));
}

/// Turns a word into an enum, where ops take one under this name.
static Attribute toEnum(StringRef name, Attribute value) {
  MLIRContext *context = value.getContext();
  auto word = dyn_cast<StringAttr>(value);
  if (auto memory = name == "memory" ? symbolizeMemory(word) : std::nullopt)
    return MemoryAttr::get(context, *memory);
  if (auto placement = name == "placement" ? symbolizePlacement(word) : std::nullopt)
    return PlacementAttr::get(context, *placement);
  if (auto combining = name == "combining" ? symbolizeCombining(word) : std::nullopt)
    return CombiningAttr::get(context, *combining);
  if (auto precision = name == "precision" ? symbolizePrecision(word) : std::nullopt)
    return PrecisionAttr::get(context, *precision);
  return value;
}

/// Runs a part of the compiler, and raises the first error that it reports in Lua.
static void runCompiler(lua_State *lua, function_ref<LogicalResult()> work) {
  Session &session = sessionOf(lua);
  session.errors.clear();
  if (succeeded(command::collectErrors(session.context(), session.errors, work)))
    return;
  pushString(lua, session.errors.empty() ? "the command failed" : session.errors.front().str());
  lua_error(lua);
}

/// Returns to Lua what `question` says of the nest of a statement, or of the one in focus. Null
/// means that it has reported an error.
static int answer(lua_State *lua, std::optional<int64_t> statement,
                  function_ref<Attribute(NestOp)> question) {
  Session &session = sessionOf(lua);
  Attribute reply;
  runCompiler(lua, [&] {
    return poly::guarded(session.line, [&] {
      reply = question(session.nest(statement));
      return success(reply != nullptr);
    });
  });
  pushAttribute(lua, reply);
  return 1;
}

/// set_line(file, line)
static int setLine(lua_State *lua) {
  Session &session = sessionOf(lua);
  session.line =
      FileLineColLoc::get(session.context(), stringAt(lua, 1), luaL_checkinteger(lua, 2), 0);
  return 0;
}

/// load(path, function, unroll_swaps) returns whether any swap is unrolled.
static int load(lua_State *lua) {
  StringRef path = stringAt(lua, 1);
  StringRef function = stringAt(lua, 2);
  bool hasUnrolled = false;
  bool *unrolledSwaps = lua_toboolean(lua, 3) != 0 ? &hasUnrolled : nullptr;
  runCompiler(lua, [&] { return sessionOf(lua).load(path, function, unrolledSwaps); });
  lua_pushboolean(lua, static_cast<int>(hasUnrolled));
  return 1;
}

/// apply(op, attributes), where an attribute that is `false` is left out
static int apply(lua_State *lua) {
  Session &session = sessionOf(lua);
  Builder builder(session.context());
  StringRef op = stringAt(lua, 1);
  NamedAttrList attributes;
  for (lua_pushnil(lua); lua_next(lua, 2) != 0;) {
    StringRef name = stringAt(lua, -2);
    bool isGiven = lua_toboolean(lua, -1) != 0;
    Attribute value = popAttribute(lua, builder);
    if (isGiven)
      attributes.set(name, toEnum(name, value));
  }
  runCompiler(lua, [&] { return session.apply(op, attributes.getDictionary(session.context())); });
  return 0;
}

static int begin(lua_State *lua) {
  sessionOf(lua).begin();
  return 0;
}

/// commit([command])
static int commit(lua_State *lua) {
  Session &session = sessionOf(lua);
  if (!session.commit() || lua_isnoneornil(lua, 1) || !session.options.afterCommand)
    return 0;
  StringRef command = stringAt(lua, 1);
  runCompiler(lua, [&] {
    session.options.afterCommand(*session.result.scheduled, command, session.line);
    return success();
  });
  return 0;
}

static int rollBack(lua_State *lua) {
  sessionOf(lua).rollBack();
  return 0;
}

static std::optional<int64_t> optionalInteger(lua_State *lua, int index) {
  return lua_isnoneornil(lua, index) ? std::nullopt : std::optional(luaL_checkinteger(lua, index));
}

/// summary(is_detailed[, statement])
static int summary(lua_State *lua) {
  bool isDetailed = lua_toboolean(lua, 1) != 0;
  std::optional<int64_t> around = optionalInteger(lua, 2);
  return answer(lua, around, [&](NestOp nest) { return describeNest(nest, isDetailed, around); });
}

/// distances([statement])
static int distances(lua_State *lua) {
  std::optional<int64_t> around = optionalInteger(lua, 1);
  return answer(lua, around, [&](NestOp nest) { return describeDistances(nest, around); });
}

static int dependences(lua_State *lua) { return answer(lua, std::nullopt, describeDependences); }
static int violations(lua_State *lua) { return answer(lua, std::nullopt, countViolations); }

/// regions([statement]) returns the number of regions, and which of them has the statement.
static int regions(lua_State *lua) {
  Session &session = sessionOf(lua);
  std::optional<int64_t> statement = optionalInteger(lua, 1);
  std::optional<size_t> region = statement ? session.regionOf(*statement) : std::nullopt;
  lua_pushinteger(lua, static_cast<lua_Integer>(session.nests().size()));
  if (region)
    lua_pushinteger(lua, static_cast<lua_Integer>(*region) + 1);
  return region ? 2 : 1;
}

/// focus(region)
static int focus(lua_State *lua) {
  sessionOf(lua).focus = luaL_checkinteger(lua, 1) - 1;
  return 0;
}

/// accesses(statement)
static int accesses(lua_State *lua) {
  int64_t number = luaL_checkinteger(lua, 1);
  return answer(lua, number, [&](NestOp nest) {
    StatementOp statement = scheduling::findStatement(nest, number, sessionOf(lua).line);
    return statement ? describeAccesses(statement) : nullptr;
  });
}

/// Answers a question about the loop that the arguments (statement, loop) name.
static int answerOnLoop(lua_State *lua, function_ref<Attribute(LoopOp)> question) {
  Location loc = sessionOf(lua).line;
  int64_t number = luaL_checkinteger(lua, 1);
  StringRef name = stringAt(lua, 2);
  return answer(lua, number, [&](NestOp nest) {
    StatementOp statement = scheduling::findStatement(nest, number, loc);
    LoopOp loop = statement ? scheduling::findLoop(statement, name, loc) : nullptr;
    return loop ? question(loop) : nullptr;
  });
}

static int range(lua_State *lua) { return answerOnLoop(lua, describeRange); }
static int obstacle(lua_State *lua) { return answerOnLoop(lua, describeObstacle); }

/// skeletons(statement, loop, kind, requests)
static int skeletons(lua_State *lua) {
  Builder builder(sessionOf(lua).context());
  auto requests = cast<ArrayAttr>(popAttribute(lua, builder));
  SkeletonKind kind = *symbolizeSkeletonKind(stringAt(lua, 3));
  return answerOnLoop(lua, [&](LoopOp loop) { return describeSkeletons(loop, kind, requests); });
}

/// try_to_lower(with_loops) raises the error, if any, that planning the nest would end in, and with
/// `with_loops` also generating its loops.
static int tryToLower(lua_State *lua) {
  Session &session = sessionOf(lua);
  const auto &lower = lua_toboolean(lua, 1) != 0 ? session.options.generate : session.options.plan;
  runCompiler(lua, [&] {
    ScopedDiagnosticHandler silence(session.context(), [](Diagnostic &diagnostic) {
      return success(diagnostic.getSeverity() != DiagnosticSeverity::Error);
    });
    OwningOpRef<ModuleOp> copy = copyAlone(session.nest());
    return lower ? lower(*copy) : success();
  });
  return 0;
}

/// estimate(names, values)
static int estimate(lua_State *lua) {
  Session &session = sessionOf(lua);
  Builder builder(session.context());
  auto values = cast<ArrayAttr>(popAttribute(lua, builder));
  auto names = cast<ArrayAttr>(popAttribute(lua, builder));
  NamedAttrList arguments;
  for (auto [name, value] : llvm::zip_equal(names.getAsRange<StringAttr>(), values))
    arguments.set(name, value);
  return answer(lua, std::nullopt, [&](NestOp nest) {
    return estimateKernels(nest, arguments.getDictionary(session.context()), session.options,
                           session.line);
  });
}

/// code([statement])
static int code(lua_State *lua) {
  std::optional<int64_t> number = optionalInteger(lua, 1);
  return answer(lua, number,
                [&](NestOp nest) { return renderCode(nest, number, sessionOf(lua).options); });
}

/// did_you_mean(name, candidates)
static int didYouMean(lua_State *lua) {
  Builder builder(sessionOf(lua).context());
  auto candidates = cast<ArrayAttr>(popAttribute(lua, builder));
  pushString(lua, gpuopt::didYouMean(stringAt(lua, 1),
                                     llvm::to_vector(candidates.getAsValueRange<StringAttr>())));
  return 1;
}

/// add_tunable(name, chosen, values)
static int addTunable(lua_State *lua) {
  Session &session = sessionOf(lua);
  Builder builder(session.context());
  Tunable tunable{stringAt(lua, 1).str(), {}, stringAt(lua, 2).str()};
  for (StringRef value : cast<ArrayAttr>(popAttribute(lua, builder)).getAsValueRange<StringAttr>())
    tunable.values.push_back(value.str());
  session.result.tunables.push_back(tunable);
  return 0;
}

/// choose(name, values) returns the tuner's choice, if there is one.
static int choose(lua_State *lua) {
  Session &session = sessionOf(lua);
  Builder builder(session.context());
  std::vector<std::string> values;
  for (StringRef value : cast<ArrayAttr>(popAttribute(lua, builder)).getAsValueRange<StringAttr>())
    values.push_back(value.str());
  const auto &hook = session.options.hooks.choose;
  std::optional<std::string> choice = hook ? hook(stringAt(lua, 1), values) : std::nullopt;
  if (!choice)
    return 0;
  pushString(lua, *choice);
  return 1;
}

static int exclude(lua_State *lua) {
  if (const auto &hook = sessionOf(lua).options.hooks.onExclusion)
    hook();
  return 0;
}

static int write(lua_State *lua) {
  (sessionOf(lua).output() << stringAt(lua, 1)).flush();
  return 0;
}

static int remark(lua_State *lua) {
  emitRemark(sessionOf(lua).line, stringAt(lua, 1));
  return 0;
}

static int warn(lua_State *lua) {
  emitWarning(sessionOf(lua).line, stringAt(lua, 1));
  return 0;
}

/// report(message) shows an error that nothing caught, with its notes if it is the compiler's.
static int report(lua_State *lua) {
  Session &session = sessionOf(lua);
  StringRef message = stringAt(lua, 1);
  if (session.errors.empty() || session.errors.front().str() != message) {
    emitError(session.line, message);
    return 0;
  }
  for (Diagnostic &error : session.errors)
    session.context()->getDiagEngine().emit(std::move(error));
  return 0;
}

/// enforce_budget(coroutine)
static int enforceBudget(lua_State *lua) {
  Budget::of(lua).enforce(lua_tothread(lua, 1));
  return 0;
}

static int liftBudget(lua_State *lua) {
  Budget::of(lua).lift();
  return 0;
}

/// exempt(action, ...) calls the function with the recipe's clock stopped.
static int exempt(lua_State *lua) {
  int status = LUA_OK;
  Budget::of(lua).exempt([&] { status = lua_pcall(lua, lua_gettop(lua) - 1, LUA_MULTRET, 0); });
  return status == LUA_OK ? lua_gettop(lua) : lua_error(lua);
}

/// read_text(path) returns the text, or nil and a message.
static int readFile(lua_State *lua) {
  llvm::Expected<std::string> text = readText(stringAt(lua, 1));
  if (text) {
    pushString(lua, *text);
    return 1;
  }
  lua_pushnil(lua);
  pushString(lua, llvm::toString(text.takeError()));
  return 2;
}

/// is_device(path), which a pipe is too
static int isDevice(lua_State *lua) {
  bool isOther = false;
  std::ignore = llvm::sys::fs::is_other(stringAt(lua, 1), isOther);
  lua_pushboolean(lua, static_cast<int>(isOther));
  return 1;
}

static Attribute describeLimits(MLIRContext *context) {
  Builder builder(context);
  return builder.getDictionaryAttr(
      {{"megabytes", builder.getI64IntegerAttr(limits.recipeMegabytes)},
       {"trusts_input", builder.getBoolAttr(limits.trustsInput)}});
}

static Attribute describeRequest(const AutoRequest &request, MLIRContext *context) {
  Builder builder(context);
  return builder.getDictionaryAttr(
      {{"function_name", builder.getStringAttr(request.function)},
       {"sizes", builder.getStrArrayAttr(llvm::to_vector_of<StringRef>(request.sizes))},
       {"may_reassociate", builder.getBoolAttr(request.mayReassociate)},
       {"typical", builder.getStrArrayAttr(llvm::to_vector_of<StringRef>(request.typical))},
       {"precision", builder.getStringAttr(request.precision)},
       {"printed_path", builder.getStringAttr(request.printedPath)}});
}

void pushBindings(lua_State *lua, Session &session) {
  static constexpr auto functions = std::to_array<luaL_Reg>({{"accesses", accesses},
                                                             {"add_tunable", addTunable},
                                                             {"apply", apply},
                                                             {"begin", begin},
                                                             {"choose", choose},
                                                             {"code", code},
                                                             {"commit", commit},
                                                             {"dependences", dependences},
                                                             {"did_you_mean", didYouMean},
                                                             {"distances", distances},
                                                             {"enforce_budget", enforceBudget},
                                                             {"estimate", estimate},
                                                             {"exclude", exclude},
                                                             {"exempt", exempt},
                                                             {"focus", focus},
                                                             {"is_device", isDevice},
                                                             {"lift_budget", liftBudget},
                                                             {"load", load},
                                                             {"obstacle", obstacle},
                                                             {"range", range},
                                                             {"read_text", readFile},
                                                             {"regions", regions},
                                                             {"remark", remark},
                                                             {"report", report},
                                                             {"roll_back", rollBack},
                                                             {"set_line", setLine},
                                                             {"skeletons", skeletons},
                                                             {"summary", summary},
                                                             {"try_to_lower", tryToLower},
                                                             {"violations", violations},
                                                             {"warn", warn},
                                                             {"write", write},
                                                             {nullptr, nullptr}});
  lua_newtable(lua);
  lua_pushlightuserdata(lua, &session);
  luaL_setfuncs(lua, functions.data(), 1);

  pushString(lua, session.options.path);
  lua_setfield(lua, -2, "path");
  pushAttribute(lua, describeRequest(session.options.automatic, session.context()));
  lua_setfield(lua, -2, "request");
  pushAttribute(lua, describeLimits(session.context()));
  lua_setfield(lua, -2, "limits");
  lua_newtable(lua);
  for (const auto &[name, value] : session.options.settings) {
    pushString(lua, name);
    pushString(lua, value);
    lua_settable(lua, -3);
  }
  lua_setfield(lua, -2, "settings");
  lua_newtable(lua);
  for (const LibraryFile &file : library) {
    lua_pushstring(lua, file.text);
    lua_setfield(lua, -2, file.name);
  }
  lua_setfield(lua, -2, "library");
  pushString(lua, session.options.text);
  lua_setfield(lua, -2, "text");
}

} // namespace gpuopt::recipe
