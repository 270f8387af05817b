// A pointer to a function points into one array of all the functions that the code names, so it is
// chosen, kept and compared as any pointer is. A call through it branches on its subscript.

#include "Lowering.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace gpuopt::frontend {

Place Lowering::functionPlace(const FunctionDecl *target) {
  ArrayRef<const FunctionDecl *> known = uses.addressed();
  const auto *found = llvm::find(known, target->getCanonicalDecl());
  if (found == known.end())
    b.refuse("a pointer to '" + target->getNameAsString() + "' is not supported here; call the " +
             "function by its name");
  functions.kind = Object::Kind::Fixed;
  functions.name = "function";
  functions.element = target->getType();
  functions.sizes = {nullptr};
  Place place{&functions, {Level()}, target->getType()};
  place.levels[0].subscripts.push_back(b.index(found - known.begin()));
  return place;
}

static Value isAt(Emitter &b, Value position, size_t candidate) {
  return b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, position,
                                       b.index(static_cast<int64_t>(candidate)));
}

RValue Lowering::tableEntry(const clang::InitListExpr *table, const Expr *subscript) {
  Value position = toIndex(b, number(subscript));
  auto from = [&](auto &self, unsigned entry) -> RValue {
    auto here = [&] { return value(table->getInit(entry)); };
    if (entry + 1 == table->getNumInits())
      return here();
    return memory.choose(isAt(b, position, entry), here, [&] { return self(self, entry + 1); });
  };
  return from(from, 0);
}

RValue Lowering::indirectCall(const clang::CallExpr *expr) {
  QualType type = expr->getCallee()->getType();
  Place target = type->isFunctionPointerType() ? pointer(expr->getCallee()) : Place();
  // One that began as null has been set, or it could not be called.
  if (isChoice(target) && !target.object->arms[1].object)
    target = Place(target.object->arms[0]);
  if (target.object != &functions)
    b.refuse("the function that this calls is not known here; call it by its name");
  Value position = target.levels[0].subscripts[0];
  ArrayRef<const FunctionDecl *> known = uses.addressed();
  SmallVector<size_t> candidates;
  for (auto [at, candidate] : llvm::enumerate(known))
    if (b.ast.hasSameFunctionTypeIgnoringExceptionSpec(candidate->getMostRecentDecl()->getType(),
                                                       type->getPointeeType()) ||
        (!b.ast.getLangOpts().CPlusPlus &&
         b.ast.typesAreCompatible(candidate->getMostRecentDecl()->getType(),
                                  type->getPointeeType())))
      candidates.push_back(at);
  if (candidates.empty())
    b.refuse("no function has the type of this pointer; remove the cast");

  auto from = [&](auto &self, ArrayRef<size_t> rest) -> RValue {
    auto here = [&] { return call(expr, known[rest.front()]->getMostRecentDecl()); };
    auto further = [&] { return self(self, rest.drop_front()); };
    if (rest.size() == 1)
      return here();
    Value test = isAt(b, position, rest.front());
    if (!expr->getType()->isVoidType())
      return memory.choose(test, here, further);
    branch(
        test, [&] { here(); }, [&] { further(); },
        b.text(expr->getCallee()) + " == " + known[rest.front()]->getNameAsString());
    return {};
  };
  return from(from, candidates);
}

} // namespace gpuopt::frontend
