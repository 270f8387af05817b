#include "Condition.h"
#include "gpuopt/C/Signature.h"
#include "gpuopt/Dialect/Origins.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Dialect/SizeEntry.h"
#include "gpuopt/Schedule/Lookup.h"
#include "gpuopt/Schedule/Primitives.h"
#include "gpuopt/Support/Suggest.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

namespace gpuopt::scheduling {

static bool isBalanced(StringRef text) {
  std::string open;
  for (char c : text) {
    if (c == '(' || c == '[')
      open += c == '(' ? ')' : ']';
    if (c != ')' && c != ']')
      continue;
    if (open.empty() || open.back() != c)
      return false;
    open.pop_back();
  }
  return open.empty();
}

/// The expression ends up in the host stub, so it may only compute a value from the parameters.
static LogicalResult checkExpression(func::FuncOp function, StringRef array, StringRef text,
                                     Location loc, StringRef counter = {}) {
  static const llvm::Regex alphabet("^[]A-Za-z0-9_ .+*/%()<>=!&|?:[-]+$");
  static const llvm::Regex effects(R"(\+\+|--|//|/\*|<<=|>>=|(^|[^<>=!])=([^=]|$))");
  if (text.trim().empty() || !alphabet.match(text) || effects.match(text) || !isBalanced(text))
    return emitError(loc) << "the size of '" << array << "' must be a number or a C expression "
                          << "without side effects, not '" << text << "'";

  SmallVector<StringRef> names = {"char",  "double", "float",  "int",     "long",
                                  "short", "size_t", "sizeof", "unsigned"};
  if (c::SignatureAttr signature = c::signatureOf(function))
    for (c::VariableAttr parameter : signature.getParameters())
      names.push_back(parameter.getName());
  if (llvm::is_contained(names, counter))
    return emitError(loc) << "the counter '" << counter << "' in the size of '" << array
                          << "' needs a name of its own";
  if (!counter.empty())
    names.push_back(counter);
  std::string unknown;
  replaceNames(text, [&](StringRef name) {
    if (!llvm::is_contained(names, name.split('.').first))
      unknown = name;
    return name.str();
  });
  if (!unknown.empty())
    return emitError(loc) << "'" << unknown << "' in the size of '" << array
                          << "' is not a parameter of the function" << didYouMean(unknown, names);
  return success();
}

static LogicalResult checkEntry(func::FuncOp function, StringRef array, StringRef text,
                                Location loc) {
  std::optional<GreatestSize> greatest = GreatestSize::parse(text);
  if (!greatest)
    return checkExpression(function, array, text, loc);
  return failure(failed(checkExpression(function, array, greatest->count, loc)) ||
                 failed(checkExpression(function, array, greatest->value, loc, greatest->counter)));
}

/// A count of the elements that a `void *` is cast to would be too small, and F_device trusts it.
static void warnOfBytes(BlockArgument pointer, StringRef array, StringRef entry, Location loc) {
  ArgumentAttr origin = originOf(pointer);
  auto isWider = [](Operation *user) {
    auto view = dyn_cast<ArrayOp>(user);
    return view && byteSize(view.getType().getElementType()) > 1;
  };
  if (origin && origin.getElementBytes() == 1 && !entry.contains("sizeof") &&
      llvm::any_of(pointer.getUsers(), isWider))
    emitWarning(loc) << "the size of '" << array << "' counts bytes, though the function uses "
                     << "wider elements; write it with sizeof, as in \"n * sizeof(float)\"";
}

LogicalResult declareSize(NestOp nest, StringRef array, StringRef elements, Location loc) {
  BlockArgument pointer = argumentNamed(nest, fullName(nest, array, /*isArray=*/true));
  if (!pointer || !isa<MemRefType>(pointer.getType()))
    return success();
  auto function = nest->getParentOfType<func::FuncOp>();
  if (failed(checkEntry(function, array, elements, loc)))
    return failure();
  warnOfBytes(pointer, array, elements, loc);
  int64_t count = 0;
  bool isNumber = !elements.getAsInteger(10, count);
  if (isNumber && count < 0)
    return emitError(loc) << "the size of '" << array << "' cannot be negative";

  // The tables of several kernels describe one array, so the largest number holds.
  int64_t earlierCount = 0;
  auto earlier = function.getArgAttrOfType<SizeAttr>(pointer.getArgNumber(), attr::size);
  if (isNumber && earlier && !earlier.getElements().getValue().getAsInteger(10, earlierCount) &&
      earlierCount >= count)
    return success();
  MLIRContext *context = nest.getContext();
  function.setArgAttr(pointer.getArgNumber(), attr::size,
                      SizeAttr::get(context, StringAttr::get(context, elements), loc));
  return success();
}

} // namespace gpuopt::scheduling
