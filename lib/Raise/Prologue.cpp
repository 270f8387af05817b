// Builds the prologue: it hoists what depends on the scalar arguments alone, makes parameters of
// the values that subscripts and bounds use, and states the requirements that the stub must check.

#include "Prologue.h"

#include "Cleanup.h"
#include "Polynomial.h"
#include "Spans.h"
#include "gpuopt/Analysis/Choice.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Dialect/Speculation.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace gpuopt::raising {

static isl::set allParameters() { return isl::space::unit(poly::context()).universe_set(); }

Prologue::Prologue(func::FuncOp function)
    : function(function), ranges(allParameters()), context(allParameters()) {
  auto start = OpBuilder::atBlockBegin(&function.front());
  nest = NestOp::create(start, function.getLoc(), start.getArrayAttr({}), ValueRange(),
                        start.getStringAttr("{ : }"), LocationAttr());
  nest.getRegion().emplaceBlock();
  for (Operation &top : llvm::make_early_inc_range(llvm::drop_begin(function.front())))
    top.walk([&](Operation *op) { hoist(op); });
  findArbitraryValues();
}

/// Adds what `value` is computed from, apart from conditions. In a subscript only sums, products
/// and choices count.
static void addMeasures(Value value, bool isSubscript, DenseSet<Value> &measures) {
  Operation *op = value.getDefiningOp();
  if (!value.getType().isIntOrIndex() || widthOf(value) == 1 || !measures.insert(value).second)
    return;
  if (std::optional<Choice> choice = asChoice(value)) {
    addMeasures(choice->ifTrue, isSubscript, measures);
    addMeasures(choice->ifFalse, isSubscript, measures);
  } else if (op && isMemoryEffectFree(op) &&
             (!isSubscript || isa<CastOpInterface, arith::AddIOp, arith::SubIOp, arith::MulIOp,
                                  arith::MinSIOp, arith::MaxSIOp>(op))) {
    for (Value operand : op->getOperands())
      addMeasures(operand, isSubscript, measures);
  }
}

void Prologue::findArbitraryValues() {
  DenseSet<Value> measures;
  for (bool isSubscript : {false, true})
    function.walk([&](Operation *op) {
      if (isSubscript ? isa<memref::LoadOp, memref::StoreOp>(op)
                      : isa<scf::ForOp, ArrayOp, memref::AllocaOp>(op))
        for (Value operand : op->getOperands().drop_front(isa<memref::StoreOp>(op) ? 1 : 0))
          addMeasures(operand, isSubscript, measures);
    });
  for (Value argument : function.getArguments())
    if (argument.getType().isInteger(64) && !measures.contains(argument))
      arbitrary.insert(argument);
  for (Operation &op : llvm::make_range(function.front().begin(), nest->getIterator()))
    if (llvm::any_of(op.getOperands(), [&](Value operand) { return isArbitrary(operand); }))
      for (Value result : op.getResults())
        if (!result.getType().isInteger(1))
          arbitrary.insert(result);
}

bool Prologue::defines(Value value) const {
  Operation *op = value.getDefiningOp();
  return value.getParentBlock() == nest->getBlock() && (!op || op->isBeforeInBlock(nest));
}

void Prologue::hoist(Operation *op) {
  auto name = isMemoryEffectFree(op) && op->getNumResults() == 1
                  ? dyn_cast_or_null<StringAttr>(op->removeAttr(attr::name))
                  : nullptr;
  op = replaceBySelect(op);
  if (op->getNumRegions() || op->hasTrait<OpTrait::IsTerminator>() ||
      !(isMemoryEffectFree(op) || isa<RequireOp>(op)) ||
      !llvm::all_of(op->getOperands(), [&](Value operand) { return defines(operand); }))
    return;
  auto earlier = llvm::make_range(function.front().begin(), nest->getIterator());
  auto same = llvm::find_if(earlier, [&](Operation &other) { return computesSame(op, &other); });
  if (same == earlier.end()) {
    op->moveBefore(nest);
  } else {
    op->replaceAllUsesWith(&*same);
    op->erase();
    op = &*same;
  }
  if (name)
    sourceNames.try_emplace(op->getResult(0), name);
}

std::string Prologue::describe(Value value) const {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return func::FuncOp(function)
        .getArgAttrOfType<ArgumentAttr>(argument.getArgNumber(), attr::argument)
        .getValue()
        .str();
  if (StringAttr name = sourceNames.lookup(value))
    return name.str();
  if (isa<CastOpInterface>(value.getDefiningOp()))
    return describe(value.getDefiningOp()->getOperand(0));
  return widthOf(value) == 1 ? "flag" : "value";
}

/// A value as a formula of at most `depth` levels, or nothing.
std::string Prologue::spell(Value value, unsigned depth) const {
  if (std::string name = describe(value); name != "value")
    return name;
  while (value.getDefiningOp<CastOpInterface>())
    value = value.getDefiningOp()->getOperand(0);
  if (std::optional<int64_t> number = getConstantIntValue(value))
    return std::to_string(*number);
  Operation *op = value.getDefiningOp();
  StringRef sign = llvm::TypeSwitch<Operation *, StringRef>(op)
                       .Case([](arith::AddIOp) { return " + "; })
                       .Case([](arith::SubIOp) { return " - "; })
                       .Case([](arith::MulIOp) { return " * "; })
                       .Case<arith::DivSIOp, arith::DivUIOp>([](auto) { return " / "; })
                       .Case<arith::RemSIOp, arith::RemUIOp>([](auto) { return " % "; })
                       .Default([](Operation *) { return ""; });
  if (sign.empty() || depth == 0)
    return "";
  SmallVector<std::string> sides;
  for (Value operand : op->getOperands()) {
    std::string side = spell(operand, depth - 1);
    if (side.empty())
      return "";
    bool isProduct = StringRef(side).find_first_of("+-/%") == StringRef::npos;
    bool isBare =
        !StringRef(side).contains(' ') ||
        (isProduct && (sides.empty() || isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op)));
    sides.push_back(isBare ? side : "(" + side + ")");
  }
  return llvm::join(sides, sign);
}

/// Names a value for the user, if need be by the arguments that it comes from.
std::string Prologue::explain(Value value) const {
  if (std::string formula = spell(value, /*depth=*/4); !formula.empty())
    return formula;
  llvm::SetVector<Value> inputs;
  inputs.insert(value);
  SmallVector<std::string> names;
  for (size_t at = 0; at < inputs.size(); ++at) {
    if (Operation *op = inputs[at].getDefiningOp())
      inputs.insert_range(op->getOperands());
    else
      names.push_back(describe(inputs[at]));
  }
  llvm::sort(names);
  return names.empty() ? "a constant" : "a value computed from " + llvm::join(names, " and ");
}

bool Prologue::isTaken(StringRef name) const {
  return values.contains(name) || bounds.contains(name);
}

isl::pw_aff Prologue::parameter(Value value, bool isUnsigned, StringRef wanted) {
  std::string name = addParameter(value, isUnsigned, wanted);
  magnitudes.noteUse(name, allParameters());
  return poly::parameter(allParameters().space(), name);
}

isl::pw_aff Prologue::parameterIn(const isl::set &where, Value value, bool isUnsigned) {
  if (isa<BlockArgument>(value) || value.getType().isIndex())
    return parameter(value, isUnsigned);
  std::string name = addParameter(value, isUnsigned, "");
  magnitudes.noteUse(name, where);
  return poly::parameter(allParameters().space(), name);
}

std::string Prologue::addParameter(Value value, bool isUnsigned, StringRef wanted) {
  isl::space space = allParameters().space();
  std::string &name = parameters[{value, isUnsigned}];
  if (!name.empty())
    return name;
  name = poly::freshName(wanted.empty() ? describe(value) : wanted.str(),
                         [&](StringRef taken) { return isTaken(taken); });
  ImplicitLocOpBuilder b(value.getLoc(), nest);
  if (value.getType().isIndex())
    values[name] = value;
  else if (isUnsigned)
    values[name] = arith::IndexCastUIOp::create(b, b.getIndexType(), value);
  else
    values[name] = arith::IndexCastOp::create(b, b.getIndexType(), value);

  isl::pw_aff result = poly::parameter(space, name);
  if (unsigned width = widthOf(value); width < 64) {
    Interval range = Interval::ofType(width, isUnsigned);
    ranges = ranges.intersect(within(result, range));
    if (width == 1) {
      flags.insert(name);
      context = context.intersect(within(result, range));
    } else if (isUnsigned) {
      context = context.intersect(result.ge_set(poly::constant(space, 0)));
    }
  } else {
    if (isUnsigned || !isNarrow(value))
      magnitudes.add(name, explain(value), isUnsigned, /*isCopy=*/values[name] != value);
    if (isUnsigned)
      ranges = ranges.intersect(result.ge_set(poly::constant(space, 0)));
  }
  return name;
}

std::optional<bool> Prologue::readingOf(Value value) const {
  for (bool isUnsigned : {false, true})
    if (parameters.contains({value, isUnsigned}))
      return isUnsigned;
  return std::nullopt;
}

bool Prologue::isPrintedParameter(Value value) const {
  return llvm::any_of(printed.keys(), [&](StringRef name) { return valueOf(name) == value; }) ||
         llvm::any_of(requirements, [&](const Requirement &requirement) {
           return requirement.violated &&
                  llvm::any_of(poly::parameterNames(requirement.violated->space()),
                               [&](const std::string &name) { return valueOf(name) == value; });
         });
}

isl::pw_aff Prologue::withoutPieces(const isl::pw_aff &function, const Twine &wanted) {
  if (function.isa_aff() && isl_aff_dim(function.as_aff().get(), isl_dim_div) == 0)
    return function;
  return parameter(emit(function), false, wanted.str());
}

unsigned Prologue::factor(const isl::pw_aff &function) {
  for (auto [id, known] : llvm::enumerate(factors))
    if (isl_pw_aff_is_equal(known.get(), function.get()) == isl_bool_true)
      return id;
  factors.push_back(function);
  return factors.size() - 1;
}

void Prologue::nameAfter(const Monomial &monomial, Value value) {
  if (StringAttr name = sourceNames.lookup(value))
    productNames.try_emplace(monomial, name);
}

isl::pw_aff Prologue::product(const Monomial &monomial) {
  if (monomial.empty())
    return poly::constant(allParameters().space(), 1);
  if (monomial.size() == 1)
    return factors[monomial.front()];
  isl::pw_aff &known = products[monomial];
  if (!known.is_null())
    return known;
  Value value = emit(1);
  SmallVector<std::string> parts;
  for (unsigned id : monomial) {
    Value next = emit(factors[id]);
    value = builder().createOrFold<arith::MulIOp>(nest.getLoc(), value, next);
    llvm::append_range(parts, usedParameters(factors[id]));
  }
  auto named = productNames.find(monomial);
  known = parameter(value, false,
                    named == productNames.end() ? llvm::join(parts, "_") : named->second.str());
  return known;
}

std::string Prologue::addBound(const Twine &wanted) {
  std::string name = poly::freshName(wanted.str(), [&](StringRef taken) { return isTaken(taken); });
  bounds.insert(name);
  return name;
}

isl::set Prologue::withoutBounds(isl::set set) const {
  for (const std::string &name : poly::parameterNames(set.space()))
    if (bounds.contains(name))
      set = set.project_out_param(name);
  return set;
}

isl::set Prologue::withShortBounds(isl::set set, int64_t longest) const {
  for (const std::string &name : poly::parameterNames(set.space()))
    if (bounds.contains(name))
      set = set.intersect(within(poly::parameter(set.space(), name), {-longest, longest}));
  return withoutBounds(set);
}

Value Prologue::emit(const isl::pw_aff &function) {
  OpBuilder b = builder();
  auto lookup = [&](StringRef name) { return valueOf(name); };
  poly::ExprEmitter emitter(b, nest.getLoc(), context, lookup);
  Value value;
  // isl would write a minimum, which needs the values of all pieces.
  if (function.n_piece() > 1 && magnitudes.mayOverflow(function))
    function.foreach_piece([&](const isl::set &where, const isl::multi_aff &piece) {
      Value own = emitter.emit(isl::pw_aff(piece.at(0)));
      value = value
                  ? b.createOrFold<arith::SelectOp>(nest.getLoc(), emitter.emit(where), own, value)
                  : own;
    });
  else
    value = emitter.emit(function);
  // The ops of a piece compute nonsense outside it, so they cannot be read back one by one.
  if (value.getDefiningOp() && !isa<CastOpInterface>(value.getDefiningOp()) &&
      (function.isa_aff() || allParameters().is_subset(function.domain())))
    meanings.try_emplace(value, function);
  return value;
}

std::optional<isl::pw_aff> Prologue::meaningOf(Value value) const { return meanings.lookup(value); }

Value Prologue::emit(const isl::set &condition) {
  OpBuilder b = builder();
  auto lookup = [&](StringRef name) { return valueOf(name); };
  return poly::ExprEmitter(b, nest.getLoc(), context, lookup).emit(condition);
}

Value Prologue::emit(int64_t constant) {
  OpBuilder b = builder();
  return arith::ConstantIndexOp::create(b, nest.getLoc(), constant);
}

void Prologue::exclude(const isl::set &violated, const isl::set &relevant, Location loc,
                       StringRef what) {
  if (violated.intersect(ranges).is_empty())
    return;
  isl::set known = relevant.intersect(ranges);
  requirements.push_back({violated.gist(ranges).coalesce(),
                          {},
                          what.empty() ? poly::toC(known.subtract(violated), known) : what.str(),
                          loc});
}

void Prologue::require(Value condition, const Twine &what, Location loc) {
  requirements.push_back({{}, condition, what.str(), loc});
}

bool Prologue::canExclude(const isl::set &violated, const isl::set &relevant, int64_t size) const {
  isl::set fine = relevant.subtract(violated);
  isl::space space = fine.space();
  for (const std::string &name : poly::parameterNames(space)) {
    if (flags.contains(name))
      continue;
    isl::set large = isl::pw_aff(poly::parameter(space, name)).ge_set(poly::constant(space, size));
    // A parameter may have to be small for the code to run at all.
    if (!relevant.intersect(large).is_empty())
      fine = fine.intersect(large);
  }
  return !fine.is_empty();
}

std::vector<std::string> Prologue::iteratorNames(ArrayRef<std::string> loops) const {
  std::vector<std::string> names;
  for (const std::string &loop : loops)
    names.push_back(poly::freshName(
        loop, [&](StringRef name) { return isTaken(name) || llvm::is_contained(names, name); }));
  return names;
}

std::string Prologue::print(isl::set set, ArrayRef<std::string> loops) {
  set = isl::manage(isl_set_drop_unused_params(set.coalesce().release()));
  printed.insert_range(poly::parameterNames(set.space()));
  magnitudes.noteIterations(set);
  for (auto [at, name] : llvm::enumerate(iteratorNames(loops)))
    set = isl::manage(isl_set_set_dim_name(set.release(), isl_dim_set, at, name.c_str()));
  return poly::print(set);
}

std::string Prologue::print(isl::pw_multi_aff function, ArrayRef<std::string> loops) {
  function = isl::manage(isl_pw_multi_aff_drop_unused_params(function.coalesce().release()));
  printed.insert_range(poly::parameterNames(function.space()));
  magnitudes.noteFunction(function);
  for (auto [at, name] : llvm::enumerate(iteratorNames(loops)))
    function = isl::manage(
        isl_pw_multi_aff_set_dim_id(function.release(), isl_dim_in, at,
                                    isl_id_alloc(poly::context().get(), name.c_str(), nullptr)));
  return poly::print(function);
}

void Prologue::stateRequirements() {
  SmallVector<Requirement, 0> strongest;
  for (const Requirement &next : requirements) {
    auto implies = [](const Requirement &one, const Requirement &other) {
      return one.violated && other.violated && other.violated->is_subset(*one.violated);
    };
    if (llvm::any_of(strongest, [&](const Requirement &kept) { return implies(kept, next); }))
      continue;
    llvm::erase_if(strongest, [&](const Requirement &kept) { return implies(next, kept); });
    strongest.push_back(next);
  }
  for (const Requirement &requirement : strongest) {
    Value condition = requirement.condition;
    if (requirement.violated)
      condition = emit(requirement.violated->complement());
    OpBuilder b = builder();
    RequireOp::create(b, requirement.loc, condition, requirement.what);
  }
}

void Prologue::finish() {
  for (const Requirement &requirement : requirements) {
    if (requirement.violated)
      magnitudes.noteCondition(*requirement.violated);
    else
      magnitudes.noteTest(requirement.condition);
  }
  magnitudes.enforce();
  stateRequirements();
  for (Operation &op : llvm::make_range(function.front().begin(), nest->getIterator())) {
    preventTrap(&op);
    dropOverflowFlags(&op);
  }

  SmallVector<StringRef> names;
  isl::set known = context;
  for (const auto &[key, name] : parameters) {
    Value value = values[name];
    auto isSizeOf = [&](Operation *user) { return isa<ArrayOp, TemporaryOp>(user); };
    if (printed.contains(name) || llvm::any_of(value.getUsers(), isSizeOf)) {
      names.push_back(name);
      nest.getParametersMutable().append(value);
    } else {
      known = known.project_out_param(name);
    }
  }
  nest.setNamesAttr(builder().getStrArrayAttr(names));
  nest.setContextSet(print(known, {}));
}

} // namespace gpuopt::raising
