#include "gpuopt/Schedule/Lookup.h"

#include "gpuopt/Analysis/Access.h"
#include "gpuopt/Support/Suggest.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace gpuopt::scheduling {

StatementOp findStatement(NestOp nest, int64_t number, Location loc) {
  for (StatementOp statement : statementsIn(nest))
    if (llvm::is_contained(statement.getNumbers(), number))
      return statement;
  emitError(loc) << "there is no statement " << number;
  return {};
}

LoopOp findLoop(StatementOp statement, StringRef name, Location loc) {
  SmallVector<StringRef> names;
  for (LoopOp loop : loopsAround(statement)) {
    if (loop.getName() == name)
      return loop;
    if (!isHidden(loop))
      names.push_back(loop.getName());
  }
  emitError(loc) << "there is no loop '" << name << "' around the statement (its loops are "
                 << llvm::join(names, ", ") << ")" << didYouMean(name, names);
  return {};
}

SmallVector<Value> findArrays(NestOp nest, StringRef name, Location loc) {
  llvm::SetVector<Value> arrays;
  llvm::SetVector<StringRef> names;
  for (const Access &access : accessesIn(nest)) {
    names.insert(arrayName(access.array).split('.').first);
    if (isNamed(access.array, name))
      arrays.insert(access.array);
  }
  if (arrays.empty())
    emitError(loc) << "the function accesses no array '" << name << "' (its arrays are "
                   << llvm::join(names, ", ") << ")" << didYouMean(name, names.getArrayRef());
  return {arrays.begin(), arrays.end()};
}

bool isIdentifier(StringRef name) {
  // C allows letters beyond ASCII, so loops may be named with them.
  return !name.empty() && !llvm::isDigit(name.front()) && llvm::all_of(name, [](char c) {
    return llvm::isAlnum(c) || c == '_' || !llvm::isASCII(c);
  });
}

} // namespace gpuopt::scheduling
