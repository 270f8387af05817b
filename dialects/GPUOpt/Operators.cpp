#include "gpuopt/Dialect/Operators.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/DialectImplementation.h"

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

/// NaN for `fmin` and `fmax`, which ignore it.
static double realIdentity(Operator kind) {
  if (kind == Operator::add)
    return -0.0;
  return kind == Operator::mul ? 1.0 : std::numeric_limits<double>::quiet_NaN();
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

Value convertReal(OpBuilder &builder, Location loc, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (auto pair = dyn_cast<ComplexType>(type)) {
    Value real = convertReal(builder, loc, complex::ReOp::create(builder, loc, value),
                             pair.getElementType());
    Value imaginary = convertReal(builder, loc, complex::ImOp::create(builder, loc, value),
                                  pair.getElementType());
    return complex::CreateOp::create(builder, loc, pair, real, imaginary);
  }
  if (value.getType().getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(builder, loc, type, value);
  return arith::TruncFOp::create(builder, loc, type, value);
}

Value applyUpdate(OpBuilder &builder, Location loc, UpdateAttr update, Value old, Value term) {
  Value wide = convertReal(builder, loc, old, term.getType());
  if (!update.getPredicate())
    return convertReal(builder, loc, applyOperator(builder, loc, update.getKind(), wide, term),
                       old.getType());
  Value replaces = arith::CmpFOp::create(builder, loc, *update.getPredicate(), term, wide);
  if (update.takesNaN())
    replaces = arith::AndIOp::create(
        builder, loc, replaces,
        arith::CmpFOp::create(builder, loc, arith::CmpFPredicate::ORD, term, term));
  return arith::SelectOp::create(builder, loc, replaces,
                                 convertReal(builder, loc, term, old.getType()), old);
}

ParseResult parseUpdate(OpAsmParser &parser, UpdateAttr &update) {
  FailureOr<Operator> kind = FieldParser<Operator>::parse(parser);
  if (failed(kind))
    return failure();
  std::optional<arith::CmpFPredicate> predicate;
  if (succeeded(parser.parseOptionalKeyword("if")) &&
      !(predicate = FieldParser<arith::CmpFPredicate>::parse(parser)))
    return failure();
  update = UpdateAttr::get(parser.getContext(), *kind, predicate);
  return success();
}

void printUpdate(OpAsmPrinter &printer, Operation *, UpdateAttr update) {
  printer << stringifyEnum(update.getKind());
  if (update.getPredicate())
    printer << " if " << stringifyEnum(*update.getPredicate());
}

} // namespace gpuopt
