#include "gpuopt/Dialect/Operators.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"

using namespace mlir;
using arith::AtomicRMWKind;

namespace gpuopt {

static AtomicRMWKind upstreamKind(Operator kind, Type type) {
  bool isReal = isa<FloatType>(type);
  switch (kind) {
  case Operator::add:
    return isReal ? AtomicRMWKind::addf : AtomicRMWKind::addi;
  case Operator::mul:
    return isReal ? AtomicRMWKind::mulf : AtomicRMWKind::muli;
  case Operator::min:
    return isReal ? AtomicRMWKind::minnumf : AtomicRMWKind::mins;
  case Operator::max:
    return isReal ? AtomicRMWKind::maxnumf : AtomicRMWKind::maxs;
  case Operator::umin:
    return AtomicRMWKind::minu;
  case Operator::umax:
    return AtomicRMWKind::maxu;
  case Operator::bit_and:
    return AtomicRMWKind::andi;
  case Operator::bit_or:
    return AtomicRMWKind::ori;
  case Operator::bit_xor:
    return AtomicRMWKind::xori;
  }
  llvm_unreachable("every operator is handled");
}

/// Not NaN for min and max: C that compares with `<` would never replace it.
static double realIdentity(Operator kind) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (kind == Operator::add)
    return -0.0;
  if (kind == Operator::mul)
    return 1.0;
  return kind == Operator::min ? infinity : -infinity;
}

Value createIdentity(OpBuilder &builder, Location loc, Operator kind, Type type) {
  if (auto pair = dyn_cast<ComplexType>(type)) {
    Type part = pair.getElementType();
    return complex::CreateOp::create(builder, loc, pair, createIdentity(builder, loc, kind, part),
                                     createIdentity(builder, loc, Operator::add, part));
  }
  if (isa<FloatType>(type))
    return arith::ConstantOp::create(builder, loc, builder.getFloatAttr(type, realIdentity(kind)));
  return arith::getIdentityValue(upstreamKind(kind, type), type, builder, loc);
}

Value applyOperator(OpBuilder &builder, Location loc, Operator kind, Value left, Value right) {
  if (!isa<ComplexType>(left.getType()))
    return arith::getReductionOp(upstreamKind(kind, left.getType()), builder, loc, left, right);
  if (kind == Operator::mul)
    return complex::MulOp::create(builder, loc, left, right);
  return complex::AddOp::create(builder, loc, left, right);
}

} // namespace gpuopt
