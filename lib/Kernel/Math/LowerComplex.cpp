// Takes the complex values of a launch apart into their real and imaginary parts, and replaces each
// operator and function by its formula.

#include "ComplexFormulas.h"
#include "Launch.h"

#include "gpuopt/Support/Log.h"
#include "gpuopt/Support/Walks.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace gpuopt {
#define GEN_PASS_DEF_LOWERCOMPLEX
#include "gpuopt/Kernel/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::kernel;

namespace {

using Parts = std::pair<Value, Value>;

Type partType(Value complex) { return cast<ComplexType>(complex.getType()).getElementType(); }

Parts split(ImplicitLocOpBuilder &builder, Value value) {
  Value re = builder.createOrFold<complex::ReOp>(partType(value), value);
  return {re, builder.createOrFold<complex::ImOp>(partType(value), value)};
}

void replaceByParts(ImplicitLocOpBuilder &builder, Operation *op, Parts parts) {
  Value result = op->getResult(0);
  result.replaceAllUsesWith(
      complex::CreateOp::create(builder, result.getType(), parts.first, parts.second));
  op->erase();
}

/// Registers and tables of complex numbers get a last dimension of two reals.
void splitMemory(Operation *definition) {
  Value memref = definition->getResult(0);
  auto type = cast<MemRefType>(memref.getType());
  auto element = dyn_cast<ComplexType>(type.getElementType());
  if (!element)
    return;
  SmallVector<int64_t> shape(type.getShape());
  shape.push_back(2);
  memref.setType(type.clone(shape, element.getElementType()));
  for (Operation *user : llvm::to_vector(memref.getUsers())) {
    ImplicitLocOpBuilder builder(user->getLoc(), user);
    auto at = [&](ValueRange indices, int64_t part) {
      SmallVector<Value> all(indices);
      all.push_back(arith::ConstantIndexOp::create(builder, part));
      return all;
    };
    if (auto load = dyn_cast<memref::LoadOp>(user)) {
      Value re = memref::LoadOp::create(builder, memref, at(load.getIndices(), 0));
      Value im = memref::LoadOp::create(builder, memref, at(load.getIndices(), 1));
      replaceByParts(builder, load, {re, im});
    } else if (auto store = dyn_cast<memref::StoreOp>(user)) {
      auto [re, im] = split(builder, store.getValue());
      memref::StoreOp::create(builder, re, memref, at(store.getIndices(), 0));
      memref::StoreOp::create(builder, im, memref, at(store.getIndices(), 1));
      store.erase();
    }
  }
}

void splitTable(memref::GlobalOp table) {
  auto element = dyn_cast<ComplexType>(table.getType().getElementType());
  auto values = dyn_cast_if_present<DenseElementsAttr>(table.getInitialValueAttr());
  if (!element || !values)
    return;
  SmallVector<int64_t> shape(table.getType().getShape());
  shape.push_back(2);
  SmallVector<APFloat> parts;
  for (std::complex<APFloat> value : values.getValues<std::complex<APFloat>>())
    parts.append({value.real(), value.imag()});
  table.setType(table.getType().clone(shape, element.getElementType()));
  table.setInitialValueAttr(
      DenseElementsAttr::get(RankedTensorType::get(shape, element.getElementType()), parts));
}

/// The parts of an op's result, or nothing for an op that is left to upstream.
SmallVector<Term, 2> formulaFor(Operation *op, Complex x, Complex y, bool isFast) {
  using Terms = SmallVector<Term, 2>;
  auto both = [](Complex z) { return Terms{z.re, z.im}; };
  return llvm::TypeSwitch<Operation *, Terms>(op)
      .Case([&](complex::AddOp) { return Terms{x.re + y.re, x.im + y.im}; })
      .Case([&](complex::SubOp) { return Terms{x.re - y.re, x.im - y.im}; })
      .Case([&](complex::MulOp) {
        return both(isFast || op->hasAttr(attr::deferred) ? plainProduct(x, y) : product(x, y));
      })
      .Case([&](complex::DivOp) { return both(isFast ? plainQuotient(x, y) : quotient(x, y)); })
      .Case([&](complex::AbsOp) { return Terms{modulus(x)}; })
      .Case([&](complex::AngleOp) { return Terms{argument(x)}; })
      .Case([&](complex::ExpOp) { return both(exponential(x)); })
      .Case([&](complex::LogOp) { return both(logarithm(x)); })
      .Case([&](complex::PowOp) { return both(power(x, y)); })
      .Case([&](complex::SqrtOp) { return both(squareRoot(x)); })
      .Case([&](complex::SinOp) { return both(sine(x)); })
      .Case([&](complex::CosOp) { return both(cosine(x)); })
      .Case([&](complex::TanOp) { return both(tangent(x)); })
      .Case([&](complex::TanhOp) { return both(hyperbolicTangent(x)); })
      .Default([](Operation *) { return Terms(); });
}

/// Expands C's operators and functions, for which upstream's formulas are not accurate enough.
void expandArithmetic(Operation *op, bool isFast) {
  auto isOfC = [](Type type) {
    auto complex = dyn_cast<ComplexType>(type);
    return complex && isa<Float32Type, Float64Type>(complex.getElementType());
  };
  if (!isa_and_present<complex::ComplexDialect>(op->getDialect()) || op->getNumOperands() == 0 ||
      isa<complex::ReOp, complex::ImOp>(op) || !llvm::all_of(op->getOperandTypes(), isOfC))
    return;
  Operation *before = op->getPrevNode();
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto operand = [&](Value value) -> Complex {
    auto [re, im] = split(builder, value);
    return {{&builder, re}, {&builder, im}};
  };
  Complex x = operand(op->getOperand(0));
  SmallVector<Term, 2> parts = formulaFor(op, x, operand(op->getOperands().back()), isFast);
  if (op->hasAttr(attr::exact) ||
      !isa<complex::AddOp, complex::SubOp, complex::MulOp, complex::DivOp>(op))
    for (Operation *built = op->getPrevNode(); built != before; built = built->getPrevNode())
      built->walk([&](Operation *step) {
        if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(step))
          step->setAttr(attr::exact, builder.getUnitAttr());
      });
  if (parts.size() == 2) {
    replaceByParts(builder, op, {parts[0].value, parts[1].value});
  } else if (parts.size() == 1) {
    op->replaceAllUsesWith(ValueRange(parts[0].value));
    op->erase();
  }
}

/// Splits the ops that upstream does not know or leaves whole.
void splitOther(Operation *op) {
  if (op->getNumResults() != 1 || !isa<ComplexType>(op->getResult(0).getType()))
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  if (auto constant = dyn_cast<complex::ConstantOp>(op)) {
    Value re = arith::ConstantOp::create(builder, cast<TypedAttr>(constant.getValue()[0]));
    Value im = arith::ConstantOp::create(builder, cast<TypedAttr>(constant.getValue()[1]));
    replaceByParts(builder, op, {re, im});
  }
}

/// The host passes the two parts of each complex value.
void splitCaptures(gpu::LaunchOp launch) {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(launch.getBody(), captured);
  for (Value value : captured) {
    if (!isa<ComplexType>(value.getType()))
      continue;
    ImplicitLocOpBuilder builder(value.getLoc(), launch);
    auto [re, im] = split(builder, value);
    builder.setInsertionPointToStart(&launch.getBody().front());
    replaceAllUsesInRegionWith(value, complex::CreateOp::create(builder, value.getType(), re, im),
                               launch.getBody());
  }
}

/// Retypes the complex values that are left, which are only built, passed on and taken apart.
void turnIntoVectors(gpu::LaunchOp launch) {
  auto retype = [](ValueRange values) {
    for (Value value : values)
      if (isa<ComplexType>(value.getType()))
        value.setType(VectorType::get({2}, partType(value)));
  };
  launch.getBody().walk([&](Block *block) { retype(block->getArguments()); });
  launch.getBody().walk([&](Operation *op) { retype(op->getResults()); });
  launch.getBody().walk([](Operation *op) {
    if (!isa<complex::CreateOp, complex::ReOp, complex::ImOp>(op))
      return;
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    if (isa<complex::CreateOp>(op))
      op->replaceAllUsesWith(
          vector::FromElementsOp::create(builder, op->getResult(0).getType(), op->getOperands()));
    else
      op->replaceAllUsesWith(vector::ExtractOp::create(builder, op->getOperand(0),
                                                       int64_t{isa<complex::ImOp>(op) ? 1 : 0}));
    op->erase();
  });
}

LogicalResult lower(gpu::LaunchOp launch) {
  splitCaptures(launch);
  bool isFast = launch->getParentOfType<func::FuncOp>()->hasAttr(attr::fastMath);
  logDecision(launch.getLoc(), "products and quotients {0} infinities",
              isFast ? "do not recover" : "recover");
  launch.walk(splitOther);
  launch.walk([&](Operation *op) { expandArithmetic(op, isFast); });
  MLIRContext *context = launch.getContext();
  ConversionTarget target(*context);
  target.addIllegalDialect<complex::ComplexDialect>();
  target.addLegalOp<complex::CreateOp, complex::ReOp, complex::ImOp>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  RewritePatternSet patterns(context);
  populateComplexToStandardConversionPatterns(patterns);
  if (failed(applyPartialConversion(launch, target, std::move(patterns))))
    return failure();
  turnIntoVectors(launch);
  return success();
}

bool usesComplex(Operation *root) {
  auto isComplex = llvm::IsaPred<ComplexType>;
  return anyOpOf(root, [&](Operation *op) {
    return llvm::any_of(op->getOperandTypes(), isComplex) ||
           llvm::any_of(op->getResultTypes(), isComplex);
  });
}

struct LowerComplex : gpuopt::impl::LowerComplexBase<LowerComplex> {
  void runOnOperation() override {
    SmallVector<Operation *> memories;
    getOperation().walk([&](Operation *op) {
      if (isa<memref::GetGlobalOp, memref::AllocaOp>(op))
        memories.push_back(op);
    });
    llvm::for_each(memories, splitMemory);
    getOperation().walk(splitTable);
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!usesComplex(function))
        continue;
      for (gpu::LaunchOp launch : collect<gpu::LaunchOp>(function))
        if (failed(lower(launch)))
          return signalPassFailure();
      cleanUp(function);
    }
  }
};

} // namespace
