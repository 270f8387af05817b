#include "gpuopt/Analysis/MultiplyAdd.h"

#include "gpuopt/Analysis/Access.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace gpuopt {
namespace {

Type scalarOf(Type type) {
  auto pair = dyn_cast<ComplexType>(type);
  return pair ? pair.getElementType() : type;
}

/// Collects the terms of a sum.
struct Terms {
  bool add(Value value, bool isSubtracted) {
    Operation *op = value.getDefiningOp();
    if (!op)
      return false;
    isExact |= op->hasAttr(attr::exact);
    auto operand = [&](unsigned at, bool flips) {
      return add(op->getOperand(at), isSubtracted != flips);
    };
    if (auto load = dyn_cast<LoadOp>(op))
      return !isSubtracted && !std::exchange(found.old, load);
    if (isa<arith::AddFOp, arith::AddIOp, complex::AddOp>(op))
      return operand(0, false) && operand(1, false);
    if (isa<arith::SubFOp, arith::SubIOp, complex::SubOp>(op))
      return operand(0, false) && operand(1, true);
    if (isa<arith::NegFOp, complex::NegOp>(op))
      return operand(0, true);
    if (auto parts = dyn_cast<complex::CreateOp>(op))
      return addScaled(parts, isSubtracted);
    if (!isa<arith::MulFOp, arith::MulIOp, complex::MulOp, math::FmaOp>(op))
      return false;
    found.terms.push_back({{Factor{op->getOperand(0)}, Factor{op->getOperand(1)}}, isSubtracted});
    return !isa<math::FmaOp>(op) || operand(2, false);
  }

  /// C multiplies each part of a complex number by a real one.
  bool addScaled(complex::CreateOp parts, bool isSubtracted) {
    auto real = parts.getReal().getDefiningOp<arith::MulFOp>();
    auto imaginary = parts.getImaginary().getDefiningOp<arith::MulFOp>();
    if (!real || !imaginary)
      return false;
    isExact |= real->hasAttr(attr::exact) || imaginary->hasAttr(attr::exact);
    for (unsigned at : {0, 1}) {
      auto re = real->getOperand(at).getDefiningOp<complex::ReOp>();
      auto im = imaginary->getOperand(at).getDefiningOp<complex::ImOp>();
      Value scale = real->getOperand(1 - at);
      if (re && im && re.getComplex() == im.getComplex() &&
          scale == imaginary->getOperand(1 - at)) {
        found.terms.push_back({{Factor{re.getComplex()}, Factor{scale}}, isSubtracted});
        return true;
      }
    }
    return false;
  }

  MultiplyAdd found;
  bool isExact = false;
};

/// Takes the widening off the factors, if all of them come from the same type of a unit's.
void narrow(MutableArrayRef<ProductTerm> terms) {
  SmallVector<Type> sources;
  for (ProductTerm &term : terms) {
    for (Factor &factor : term.factors) {
      Operation *op = factor.value.getDefiningOp();
      if (!isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(op))
        return;
      sources.push_back(op->getOperand(0).getType());
    }
  }
  Type wide = terms.front().factors[0].value.getType(), source = sources.front();
  if (!llvm::all_equal(sources) || !(wide.isF32() || (wide.isInteger(32) && source.isInteger(8))))
    return;
  for (ProductTerm &term : terms) {
    for (Factor &factor : term.factors) {
      Operation *op = factor.value.getDefiningOp();
      factor = {op->getOperand(0), isa<arith::ExtUIOp>(op)};
    }
  }
}

LogicalResult checkTypes(const MultiplyAdd &sum, Precision precision,
                         function_ref<InFlightDiagnostic()> refuse) {
  Type factor = sum.factorType(), total = scalarOf(StoreOp(sum.store).getValue().getType());
  if (precision != Precision::native && !factor.isF32())
    return refuse() << "a precision rounds float factors, and these are " << factor
                    << "; leave it out";
  if (factor.isF32() && precision == Precision::native)
    return refuse() << "no matrix unit multiplies floats with all their bits; ask for a precision "
                    << "of \"tf32x3\", \"tf32\", \"f16\" or \"bf16\"";
  if (sum.isComplex() && (precision == Precision::f16 || precision == Precision::bf16))
    return refuse()
           << "complex factors cannot be rounded to halves; ask for \"tf32\" or \"tf32x3\"";
  bool isByte = factor.isInteger(8) && total.isInteger(32);
  if (!isByte && !total.isF64() && !total.isF32())
    return refuse() << "the units add doubles in double, halves in float and bytes in int, but "
                    << "this adds " << factor << " in " << total << "; convert both factors";
  if (isByte && llvm::any_of(sum.terms, std::mem_fn(&ProductTerm::isSubtracted)))
    return refuse() << "the units do not subtract products of bytes; add them up first";
  return success();
}

} // namespace

Type MultiplyAdd::factorType() const { return scalarOf(terms.front().factors[0].value.getType()); }

bool MultiplyAdd::isComplex() const {
  return isa<ComplexType>(StoreOp(store).getValue().getType());
}

bool Factor::isComplex() const { return isa<ComplexType>(value.getType()); }

SmallVector<Operation *> sliceOf(StatementOp statement, Value value) {
  DenseSet<Operation *> needed;
  for (SmallVector<Value> pending = {value}; !pending.empty();) {
    Operation *op = pending.pop_back_val().getDefiningOp();
    if (op && op->getParentOp() == statement && needed.insert(op).second)
      op->walk([&](Operation *inner) { llvm::append_range(pending, inner->getOperands()); });
  }
  return llvm::filter_to_vector(llvm::make_pointer_range(*statement.getBody()),
                                [&](Operation *op) { return needed.contains(op); });
}

FailureOr<MultiplyAdd> matchMultiplyAdd(StatementOp statement, Precision precision,
                                        function_ref<InFlightDiagnostic()> refuse) {
  auto writes = llvm::filter_to_vector(accessesIn(statement), std::mem_fn(&Access::writes));
  if (writes.size() != 1 || writes[0].op->getParentOp() != statement || writes[0].isIndirect() ||
      writes[0].isAtomic())
    return refuse() << "it must write one element, without a condition or an indirect subscript; "
                    << "give the multiply-and-add a loop of its own";
  Terms terms;
  MultiplyAdd &sum = terms.found;
  sum.store = cast<StoreOp>(writes[0].op);
  if (!terms.add(sum.store.getValue(), false) || !sum.old || sum.terms.empty() ||
      !sum.old->hasOneUse() || sum.old.getArray() != sum.store.getArray() ||
      Access(sum.old).isIndirect() || sum.old.getSubscripts() != sum.store.getSubscripts())
    return refuse() << "it does not add products to one element; write it as c += a * b";
  if (terms.isExact)
    return refuse() << "the units fuse each product with its addition, and the C turns contraction "
                    << "off; allow it, or leave out tensorize";
  auto isPlain = [&](Operation *op) {
    return op == statement || op == sum.store || isa<LoadOp>(op) || isMemoryEffectFree(op) ||
           op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
  };
  if (statement.walk([&](Operation *op) { return WalkResult(success(isPlain(op))); })
          .wasInterrupted())
    return refuse() << "it has a check or a local array; move that out of the multiply-and-add";
  narrow(sum.terms);
  if (failed(checkTypes(sum, precision, refuse)))
    return failure();
  return sum;
}

} // namespace gpuopt
