#include "Signature.h"

#include "CExpressions.h"
#include "gpuopt/Dialect/Language.h"
#include "gpuopt/Dialect/SizeEntry.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::host;

static bool isOurs(StringRef name) { return name.starts_with_insensitive("gpuopt_"); }

static bool isCxxKeyword(StringRef name) {
  static constexpr StringLiteral keywords =
      " alignas alignof and and_eq bitand bitor bool catch char8_t char16_t char32_t class co_await"
      " co_return co_yield compl concept const_cast consteval constexpr constinit decltype delete"
      " dynamic_cast explicit export false friend mutable namespace new noexcept not not_eq nullptr"
      " operator or or_eq private protected public reinterpret_cast requires static_assert"
      " static_cast template this thread_local throw true try typeid typename using virtual wchar_t"
      " xor xor_eq ";
  return keywords.contains((" " + name + " ").str());
}

/// C++ has no `restrict` and no array types of run-time size. A pointer to those becomes a pointer
/// to void, which takes flat and nested arrays alike.
static std::string translateToCxx(ArrayRef<Token> tokens, StringRef name,
                                  const llvm::StringSet<> &parameterNames) {
  SmallVector<Token> kept;
  bool hasRunTimeRows = false;
  for (size_t at = 0; at < tokens.size(); ++at) {
    Token token = tokens[at];
    if (token.text == "[" && at > 0 && tokens[at - 1].text == name) {
      at = closingBracket(tokens, at);
      token.text = "[]";
    } else if (token.isOrdinaryName && token.text != name) {
      hasRunTimeRows |= parameterNames.contains(token.text) &&
                        llvm::any_of(kept, [&](const Token &t) { return t.text == name; });
      token.text = llvm::StringSwitch<std::string>(token.text)
                       .Case("restrict", "__restrict")
                       .Case("_Bool", "bool")
                       .Case("register", "")
                       .Default(token.text);
    }
    kept.push_back(token);
  }
  if (!hasRunTimeRows)
    return join(kept);
  return declare(tokens.front().text == "const" ? "const void *" : "void *", name);
}

SmallVector<Token> Signature::tokenizeRenamed(StringRef text) const {
  SmallVector<Token> tokens = tokenize(text);
  for (Token &token : tokens)
    if (auto found = renamed.find(token.text); token.isOrdinaryName && found != renamed.end())
      token.text = found->second;
  return tokens;
}

std::string Signature::freshName(StringRef wish) const {
  std::string fresh = wish.str();
  while (usedNames.contains(fresh))
    fresh += '_';
  return fresh;
}

void Signature::readInterface(InterfaceAttr interface) {
  result = interface.getResult().str();
  prelude = interface.getPrelude() ? interface.getPrelude().str() : "";
  source = interface.getSource() ? interface.getSource().str() : "";
  if (interface.getFlags())
    for (StringRef flag : interface.getFlags().getAsValueRange<StringAttr>())
      flags.push_back(flag.str());
  hasCxxLinkage = interface.getCxxLinkage();
  isCxx = hasCxxLinkage || isCxxSource(source, flags);

  auto declared = interface.getParameters().getAsRange<ParameterAttr>();
  for (ParameterAttr parameter : declared)
    for (const Token &token : tokenize(parameter.getDeclaration()))
      usedNames.insert(token.text);
  for (const Token &token : tokenize(prelude + " " + result))
    usedNames.insert(token.text);
  llvm::StringSet<> parameterNames;
  for (ParameterAttr parameter : declared) {
    std::string newName = parameter.getName().str();
    if (isOurs(newName) || isCxxKeyword(newName)) {
      newName = freshName(isOurs(newName) ? "user_" + newName : newName);
      usedNames.insert(newName);
      renamed[parameter.getName()] = newName;
    }
    parameterNames.insert(newName);
    SmallVector<Token> tokens = tokenizeRenamed(parameter.getDeclaration());
    // The types in a C++ source decide the function's symbol, so they stay.
    parameters.push_back(
        {newName, join(tokens),
         translateToCxx(tokens, newName, isCxx ? llvm::StringSet<>() : parameterNames)});
  }
}

LogicalResult Signature::readArguments(func::FuncOp function) {
  for (BlockArgument value : function.getArguments()) {
    auto origin = function.getArgAttrOfType<ArgumentAttr>(value.getArgNumber(), attr::argument);
    if (!origin)
      return emitError(function.getLoc()) << "argument " << value.getArgNumber() << " of '" << name
                                          << "' has no " << attr::argument;
    int64_t elementBytes = std::max<int64_t>(origin.getElementBytes(), 1);
    if (origin.getIsResult()) {
      if (!returnsValue())
        return emitError(function.getLoc())
               << "'" << name << "' has a result pointer but no result";
      arguments.push_back({"the result", "gpuopt_result", elementBytes});
      continue;
    }
    SmallVector<Token> tokens = tokenizeRenamed(origin.getValue());
    size_t knownVariables = variables.size();
    for (const Token &token : tokens)
      if (token.isOrdinaryName && !llvm::is_contained(names(), token.text))
        variables.push_back(token.text);
    if (tokens.size() == 1 && value.getType().isIntOrIndex())
      integers.insert(tokens.front().text);
    if (!tokens.empty() && isa<MemRefType>(value.getType()))
      pointers.insert(tokens.back().text);
    arguments.push_back({origin.getValue().getValue().ltrim('&').str(), join(tokens), elementBytes,
                         variables.size() > knownVariables ? variables.back() : ""});
  }
  return success();
}

/// For a function that was written in MLIR.
void Signature::inventParameters(func::FuncOp function) {
  for (BlockArgument value : function.getArguments()) {
    auto origin = function.getArgAttrOfType<ArgumentAttr>(value.getArgNumber(), attr::argument);
    std::string label = "arg" + std::to_string(value.getArgNumber());
    if (origin && isIdentifier(origin.getValue()) && !isOurs(origin.getValue()) &&
        !isCxxKeyword(origin.getValue()))
      label = origin.getValue().str();
    label = freshName(label);
    usedNames.insert(label);
    if (value.getType().isIntOrIndex())
      integers.insert(label);
    if (isa<MemRefType>(value.getType()))
      pointers.insert(label);
    std::string declaration =
        declare(isa<MemRefType>(value.getType()) ? "void *" : typeName(value.getType()), label);
    parameters.push_back({label, declaration, declaration});
    arguments.push_back(
        {label, label, origin ? std::max<int64_t>(origin.getElementBytes(), 1) : 1});
  }
}

FailureOr<Signature> Signature::get(func::FuncOp function, StringRef suffix) {
  Signature signature;
  signature.originalName = function.getName().str();
  signature.name = signature.originalName + suffix.str();
  if (!isIdentifier(signature.name))
    return emitError(function.getLoc()) << "'" << signature.name << "' is no name for a C function";
  if (isOurs(signature.name))
    return emitError(function.getLoc())
           << "names that begin with 'gpuopt_' belong to the generated library; rename '"
           << signature.name << "'";
  if (function.getNumResults() != 0)
    return emitError(function.getLoc())
           << "'" << signature.name << "' has results; store them through a pointer argument";
  for (Type type : function.getArgumentTypes())
    if (typeName(type).empty())
      return emitError(function.getLoc()) << "C cannot pass an argument of type " << type;

  auto interface = function->getAttrOfType<InterfaceAttr>(attr::interface);
  if (!interface) {
    signature.inventParameters(function);
    return signature;
  }
  if (!llvm::all_of(interface.getParameters(), llvm::IsaPred<ParameterAttr>) ||
      (interface.getFlags() && !llvm::all_of(interface.getFlags(), llvm::IsaPred<StringAttr>)))
    return emitError(function.getLoc())
           << attr::interface << " must list #gpuopt.parameter attributes, and flags as strings";
  signature.readInterface(interface);
  if (failed(signature.readArguments(function)))
    return failure();
  if (!suffix.empty() && llvm::is_contained(signature.variables, signature.name))
    return emitError(function.getLoc())
           << "'" << signature.name << "' already names a variable; choose another --suffix";
  return signature;
}

SmallVector<std::string> Signature::declarations(bool inCxx) const {
  return llvm::map_to_vector(parameters,
                             [&](const Parameter &p) { return inCxx ? p.inCxx : p.inC; });
}

SmallVector<std::string> Signature::names() const {
  return llvm::map_to_vector(parameters, [](const Parameter &p) { return p.name; });
}

static bool isPureOperator(StringRef text) {
  return llvm::is_contained({"+",  "-",  "*",  "/", "%", "(",  ")",  "[",  "]",  ".",
                             "->", "<<", ">>", "<", ">", "<=", ">=", "==", "!=", "&&",
                             "||", "&",  "|",  "^", "~", "!",  "?",  ":"},
                            text);
}

FailureOr<SizeExpression> Signature::translateSize(SizeAttr entry, StringRef array) const {
  std::optional<GreatestSize> greatest = GreatestSize::parse(entry.getElements());
  if (!greatest)
    return translateExpression(entry.getElements(), entry, array);
  FailureOr<SizeExpression> count = translateExpression(greatest->count, entry, array);
  FailureOr<SizeExpression> value = translateExpression(greatest->value, entry, array);
  if (failed(count) || failed(value))
    return failure();
  return SizeExpression{GreatestSize{greatest->counter, count->text, value->text}.inC(),
                        count->readsMemory || value->readsMemory, count->divides || value->divides};
}

FailureOr<SizeExpression> Signature::translateExpression(StringRef expression, SizeAttr entry,
                                                         StringRef array) const {
  auto refuse = [&] {
    return emitError(entry.getOrigin())
           << "the size of '" << array << "' must be a C expression over the parameters, but ";
  };
  SmallVector<Token> tokens = tokenizeRenamed(expression);
  if (tokens.empty())
    return refuse() << "it is empty";
  SizeExpression size;
  std::string unclosed, previous;
  for (Token &token : tokens) {
    std::string text = token.text;
    bool isWord = isIdentifier(text) || llvm::isDigit(text.front());
    bool isReserved = token.isOrdinaryName && (isOurs(text) || text.front() == '_') &&
                      !llvm::is_contained(names(), text);
    if (isReserved || (!isWord && !isPureOperator(text)))
      return refuse() << "it contains '" << text << "'";
    if (text == "(" && isIdentifier(previous) && previous != "sizeof")
      return refuse() << "it calls '" << previous << "'";
    if (text == "(" || text == "[") {
      unclosed += text == "(" ? ')' : ']';
    } else if (text == ")" || text == "]") {
      if (!unclosed.ends_with(text))
        return refuse() << "its brackets do not match";
      unclosed.pop_back();
    }
    size.readsMemory |= text == "[" || text == "->" || pointers.contains(text);
    size.divides |= text == "/" || text == "%";
    if (token.isOrdinaryName && integers.contains(text))
      token.text = "((long)" + text + ")";
    previous = text;
  }
  if (!unclosed.empty())
    return refuse() << "its brackets do not match";
  size.text = join(tokens);
  return size;
}
