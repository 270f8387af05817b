// Parses the affine conditions that recipes write over loop indices and parameters.

#include "Condition.h"

#include "gpuopt/Dialect/Origins.h"
#include "gpuopt/Schedule/Lookup.h"
#include "gpuopt/Support/Suggest.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace gpuopt::scheduling {

std::string replaceNames(StringRef text, function_ref<std::string(StringRef)> replace) {
  auto isWordPart = [](char c) {
    return llvm::isAlnum(c) || c == '_' || c == '.' || !llvm::isASCII(c);
  };
  std::string result;
  while (!text.empty()) {
    StringRef token = isWordPart(text.front()) ? text.take_while(isWordPart) : text.take_front();
    bool isMember = StringRef(result).ends_with("->");
    result += isIdentifier(token.take_front()) && !isMember ? replace(token) : token.str();
    text = text.drop_front(token.size());
  }
  return result;
}

static llvm::MapVector<StringRef, BlockArgument> argumentsOf(NestOp nest) {
  llvm::MapVector<StringRef, BlockArgument> arguments;
  if (auto function = nest->getParentOfType<func::FuncOp>())
    for (BlockArgument argument : function.getArguments())
      if (ArgumentAttr source = originOf(argument))
        arguments[source.getValue()] = argument;
  return arguments;
}

BlockArgument argumentNamed(NestOp nest, StringRef name) { return argumentsOf(nest).lookup(name); }

static std::string withDots(StringRef name) {
  return llvm::join(llvm::split(name.ltrim('*'), "->"), ".");
}

StringRef fullName(NestOp nest, StringRef name, bool isArray) {
  auto function = nest->getParentOfType<func::FuncOp>();
  SmallVector<StringRef> meant;
  for (auto [full, argument] : argumentsOf(nest)) {
    if (isa<MemRefType>(argument.getType()) != isArray)
      continue;
    if (withDots(full) == withDots(name))
      return full;
    if (function.getArgAttr(argument.getArgNumber(), attr::onEntry) &&
        StringRef(withDots(full)).ends_with("." + withDots(name)))
      meant.push_back(full);
  }
  return meant.size() == 1 ? meant.front() : name;
}

static std::string islName(StringRef name) {
  return poly::freshName(name, [](StringRef) { return false; });
}

FailureOr<isl::set> parseCondition(NestOp nest, ArrayRef<LoopOp> loops, StringRef text,
                                   Location loc) {
  llvm::SetVector<StringRef> known;
  known.insert_range(nest.getNames().getAsValueRange<StringAttr>());
  for (auto [name, argument] : argumentsOf(nest))
    if (argument.getType().isIntOrIndex())
      known.insert(name);

  // isl reads a prime as part of a name, and no parameter has one.
  SmallVector<std::string> indices;
  for (size_t depth : llvm::seq(loops.size()))
    indices.push_back(llvm::formatv("index{0}'", depth));
  SmallVector<std::string> parameters;
  std::string unknown;
  std::string formula = replaceNames(withDots(text), [&](StringRef name) {
    for (auto [depth, index] : llvm::enumerate(indices))
      if (LoopOp(loops[depth]).getName() == name)
        return index;
    name = fullName(nest, name, /*isArray=*/false);
    if (!known.contains(name) && !parameterValue(nest, islName(name)))
      unknown = name;
    if (!llvm::is_contained(parameters, islName(name)))
      parameters.push_back(islName(name));
    return islName(name);
  });
  if (!unknown.empty()) {
    for (LoopOp loop : loops)
      known.insert(loop.getName());
    return emitError(loc) << "'" << unknown << "' in '" << text << "' is not "
                          << (loops.empty() ? "" : "an enclosing loop or ")
                          << "an integer parameter of the function"
                          << didYouMean(unknown, known.getArrayRef());
  }

  for (size_t at = formula.find("=="); at != std::string::npos; at = formula.find("=="))
    formula.erase(at, 1);
  // isl would read a division as exact, where C truncates.
  std::optional<isl::set> condition;
  if (text.find_first_of("<>=") != StringRef::npos &&
      text.find_first_of("/%{}[];:#,") == StringRef::npos)
    condition = poly::tryParse<isl::set>(llvm::formatv("[{0}] -> {{ [{1}] : {2} }",
                                                       llvm::join(parameters, ", "),
                                                       llvm::join(indices, ", "), formula)
                                             .str());
  if (!condition)
    return emitError(loc) << "cannot read '" << text
                          << "' as an affine comparison, such as 'n > 2 * m + 3'";
  return *condition;
}

void addParametersOf(NestOp nest, const isl::set &condition) {
  std::vector<std::string> used = poly::parameterNames(condition.space());
  OpBuilder builder(nest);
  for (auto [name, argument] : argumentsOf(nest)) {
    if (!argument.getType().isIntOrIndex() || !llvm::is_contained(used, islName(name)) ||
        parameterValue(nest, islName(name)))
      continue;
    Value value = argument;
    if (!value.getType().isIndex())
      value = arith::IndexCastOp::create(builder, nest.getLoc(), builder.getIndexType(), value);
    // As for the other parameters, whose sums must not overflow. The C's loops ignore this one.
    if (argument.getType().isIndex() || argument.getType().isInteger(64)) {
      auto limit = [&](int64_t sign) {
        return arith::ConstantIndexOp::create(builder, nest.getLoc(), sign * (int64_t{1} << 46));
      };
      value = arith::MaxSIOp::create(builder, nest.getLoc(), value, limit(-1));
      value = arith::MinSIOp::create(builder, nest.getLoc(), value, limit(1));
    }
    addParameter(nest, name, value);
  }
}

} // namespace gpuopt::scheduling
