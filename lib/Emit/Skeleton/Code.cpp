#include "Code.h"

#include "LaunchEmission.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Dialect/Speculation.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Skeleton/Sets.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::skeleton {

static bool isTrue(Value condition) { return !condition || matchPattern(condition, m_One()); }
static bool isFalse(Value condition) { return condition && matchPattern(condition, m_Zero()); }

Value Code::index(int64_t value) { return arith::ConstantIndexOp::create(*this, value); }
Value Code::add(Value left, Value right) { return createOrFold<arith::AddIOp>(left, right); }
Value Code::sub(Value left, Value right) { return createOrFold<arith::SubIOp>(left, right); }
Value Code::mul(Value left, Value right) { return createOrFold<arith::MulIOp>(left, right); }
Value Code::min(Value left, Value right) { return createOrFold<arith::MinSIOp>(left, right); }
Value Code::max(Value left, Value right) { return createOrFold<arith::MaxSIOp>(left, right); }
Value Code::div(Value left, Value right) { return createOrFold<arith::DivUIOp>(left, right); }
Value Code::rem(Value left, Value right) { return createOrFold<arith::RemUIOp>(left, right); }
Value Code::divUp(Value left, Value right) { return div(add(left, add(right, -1)), right); }

Value Code::alignDown(Value value, int64_t factor) {
  assert(llvm::isPowerOf2_64(factor));
  return mul(createOrFold<arith::ShRSIOp>(value, index(llvm::Log2_64(factor))), factor);
}

Value Code::less(Value left, Value right) {
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, left, right);
}

Value Code::atMost(Value left, Value right) {
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::sle, left, right);
}

Value Code::both(Value left, Value right) {
  if (isTrue(left) || isFalse(right))
    return right;
  return isTrue(right) || isFalse(left) ? left : createOrFold<arith::AndIOp>(left, right);
}

Value Code::either(Value left, Value right) {
  if (isTrue(left) || isFalse(right))
    return left;
  return isTrue(right) || isFalse(left) ? right : createOrFold<arith::OrIOp>(left, right);
}

Value Code::choose(Value condition, Value ifTrue, Value ifFalse) {
  return isTrue(condition) ? ifTrue : createOrFold<arith::SelectOp>(condition, ifTrue, ifFalse);
}

Values Code::branch(Value condition, TypeRange results, function_ref<Values()> then,
                    function_ref<Values()> otherwise) {
  if (isTrue(condition))
    return then();
  if (isFalse(condition))
    return otherwise ? otherwise() : Values();
  auto choice = scf::IfOp::create(*this, results, condition, /*addThenBlock=*/true,
                                  /*addElseBlock=*/!!otherwise);
  InsertionGuard guard(*this);
  setInsertionPointToEnd(choice.thenBlock());
  scf::YieldOp::create(*this, then());
  if (otherwise) {
    setInsertionPointToEnd(choice.elseBlock());
    scf::YieldOp::create(*this, otherwise());
  }
  return choice.getResults();
}

void Code::when(Value condition, function_ref<void()> then) {
  branch(condition, {}, [&] { return then(), Values(); }, nullptr);
}

void Code::hurry(Value condition, function_ref<void()> fast, function_ref<void()> slow) {
  branch(condition, {}, [&] { return fast(), Values(); }, [&] { return slow(), Values(); });
  if (!isTrue(condition) && !isFalse(condition))
    std::prev(getInsertionPoint())->setAttr(attr::fastPath, getUnitAttr());
}

Values Code::loop(Value first, Value end, Value step, ValueRange carried,
                  function_ref<Values(Value, ValueRange)> body) {
  auto emitted = scf::ForOp::create(*this, first, end, step, carried,
                                    [](OpBuilder &, Location, Value, ValueRange) {});
  if (emitted->getParentOfType<gpu::LaunchOp>())
    keepRolled(emitted);
  InsertionGuard guard(*this);
  setInsertionPointToEnd(emitted.getBody());
  scf::YieldOp::create(*this, body(emitted.getInductionVar(), emitted.getRegionIterArgs()));
  return emitted.getResults();
}

Value Code::load(Value array, ValueRange subscripts) {
  auto access = memref::LoadOp::create(*this, array, subscripts);
  access->setAttr(attr::vectorize, getBoolAttr(false));
  return access;
}

void Code::store(Value value, Value array, ValueRange subscripts) {
  memref::StoreOp::create(*this, value, array, subscripts)
      ->setAttr(attr::vectorize, getBoolAttr(false));
}

Value Code::loadIf(Value condition, Value array, ValueRange subscripts) {
  Type type = elementTypeOf(array);
  return branch(
             condition, type,
             [&] { return Values{memref::LoadOp::create(*this, array, subscripts)}; },
             [&] { return Values{zero(type)}; })
      .front();
}

Value Code::fromLane(Value value, int64_t distance, int64_t warpSize) {
  if (isa<ComplexType>(value.getType())) {
    Value real = fromLane(complex::ReOp::create(*this, value), distance, warpSize);
    Value imaginary = fromLane(complex::ImOp::create(*this, value), distance, warpSize);
    return complex::CreateOp::create(*this, value.getType(), real, imaginary);
  }
  return gpu::ShuffleOp::create(*this, value, static_cast<int32_t>(std::abs(distance)),
                                static_cast<int32_t>(warpSize),
                                distance < 0 ? gpu::ShuffleMode::UP : gpu::ShuffleMode::DOWN)
      .getShuffleResult();
}

gpu::LaunchOp Code::launch(KernelOp kernel, ArrayRef<Value> grid, ArrayRef<int64_t> block) {
  Values blocks(grid), threads = llvm::map_to_vector(block, [&](int64_t n) { return index(n); });
  blocks.resize(3, index(1));
  threads.resize(3, index(1));
  auto made = gpu::LaunchOp::create(*this, blocks[0], blocks[1], blocks[2], threads[0], threads[1],
                                    threads[2]);
  made->setAttr(attr::kernel, kernel.getNameAttr());
  if (Attribute label = kernel->getAttr(attr::specialized))
    made->setAttr(attr::specialized, label);
  setInsertionPointToStart(&made.getBody().front());
  setInsertionPoint(gpu::TerminatorOp::create(*this));
  return made;
}

Value Code::addShared(gpu::LaunchOp launch, StringRef name, ArrayRef<int64_t> shape, Type element) {
  return addSharedBuffer(launch, getLoc(), name, shape, element);
}

Value Code::addRegister(gpu::LaunchOp launch, Type type) {
  InsertionGuard guard(*this);
  setInsertionPointToStart(&launch.getBody().front());
  return memref::AllocaOp::create(*this, MemRefType::get({}, type));
}

template <typename Object>
Values Formulas::apply(const Object &object, ValueRange point,
                       function_ref<Values(Code &, poly::ExprEmitter &)> emit) {
  std::unique_ptr<Pattern> &pattern = patterns[object.get()];
  if (!pattern) {
    pattern = std::make_unique<Pattern>();
    pattern->source = object;
    Scope scope = host;
    scope.known = bindIndices(poly::prefix(known, point.size()));
    for (unsigned dim : llvm::seq<unsigned>(point.size()))
      scope.values[indexName(dim)] = pattern->block.addArgument(code.getIndexType(), code.getLoc());
    Code inside(code.getLoc(), code.getContext());
    inside.setInsertionPointToEnd(&pattern->block);
    poly::ExprEmitter emitter = scope.emitter(inside, code.getLoc());
    pattern->results = emit(inside, emitter);
  }
  IRMapping mapping;
  mapping.map(pattern->block.getArguments(), point);
  for (Operation &op : pattern->block)
    code.clone(op, mapping);
  return llvm::map_to_vector(pattern->results, [&](Value result) {
    return result ? mapping.lookupOrDefault(result) : result;
  });
}

Value Formulas::value(const isl::pw_aff &function, ValueRange point) {
  return apply(function, point,
               [&](Code &, poly::ExprEmitter &emitter) {
                 return Values{emitter.emit(bindIndices(function))};
               })
      .front();
}

Values Formulas::values(const isl::pw_multi_aff &function, ValueRange point) {
  return apply(function, point, [&](Code &, poly::ExprEmitter &emitter) {
    return Values(llvm::map_range(poly::results(function), [&](const isl::pw_aff &result) {
      return emitter.emit(bindIndices(result));
    }));
  });
}

std::vector<std::array<isl::set, 2>> Formulas::split(const isl::set &set,
                                                     ArrayRef<unsigned> moving) const {
  if (!isOpen(set))
    return {{set.space().universe_set(), set.space().universe_set()}};
  std::vector<std::array<isl::set, 2>> terms;
  set.gist(poly::prefix(known, set.tuple_dim()))
      .coalesce()
      .foreach_basic_set([&](const isl::basic_set &piece) {
        isl::set staying = poly::withoutDivisions(piece);
        for (unsigned dim : moving)
          staying = poly::withoutDivisions(release(staying, dim));
        // Left to `gist`, an equality would bring the other dimensions back into the moving side.
        isl::set rest = piece;
        for (unsigned dim : llvm::seq(set.tuple_dim()))
          if (!moving.empty() && dim > moving.front() && !llvm::is_contained(moving, dim))
            rest = release(rest, dim);
        bool isProduct = rest.intersect(staying).is_subset(piece);
        terms.push_back({staying, isProduct ? rest.gist_params(staying.params())
                                            : isl::set(piece).gist(staying)});
      });
  // Parts that share one side are joined.
  for (unsigned shared : {1, 0}) {
    for (const auto &term : std::exchange(terms, {})) {
      auto alike = llvm::find_if(terms, [&](auto &t) { return t[shared].is_equal(term[shared]); });
      if (alike == terms.end())
        terms.push_back(term);
      else
        (*alike)[1 - shared] = (*alike)[1 - shared].unite(term[1 - shared]).coalesce();
    }
  }
  return terms;
}

Value Formulas::holds(const isl::set &set, ValueRange point, ArrayRef<unsigned> moving) {
  auto emit = [&](Code &inside, poly::ExprEmitter &emitter) {
    auto test = [&](const isl::set &part) {
      return isOpen(part) ? emitter.emit(bindIndices(part)) : nullptr;
    };
    Value any = arith::ConstantIntOp::create(inside, 0, 1);
    for (const auto &[staying, rest] : split(set, moving)) {
      Value stays = test(staying);
      any = inside.either(any, inside.both(stays, test(rest)));
    }
    return Values{any};
  };
  return apply(set, point, emit).front();
}

Value Formulas::holdsAll(const isl::set &set, ArrayRef<Values> points) {
  bool isConvex = set.n_basic_set() == 1 && !set.involves_locals();
  Value all;
  for (const Values &point : points)
    if (!isConvex || &point == &points.front() || &point == &points.back())
      all = code.both(all, holds(set, point));
  return all;
}

bool Formulas::isOpen(const isl::set &set) const {
  return !poly::prefix(known, set.tuple_dim()).is_subset(set);
}

Values outerIndices(LoopOp loop, const Scope &host) {
  return Values(llvm::map_range(llvm::seq(depthOf(loop)),
                                [&](unsigned level) { return host.values.at(indexName(level)); }));
}

isl::pw_multi_aff countersOf(StatementOp statement) {
  return iteratorsOf(statement).value_or(scheduleOf(statement));
}

void keepRounded(Value stored) {
  Operation *op = stored.getDefiningOp();
  if (isa_and_present<arith::MulFOp>(op))
    op->setAttr(attr::exact, UnitAttr::get(op->getContext()));
  else if (isa_and_present<arith::NegFOp>(op))
    keepRounded(op->getOperand(0));
}

void emitBody(Code &code, StatementOp statement, function_ref<Value(unsigned)> counter,
              function_ref<Value(Operation *, const Access &)> lower) {
  IRMapping mapping;
  for (BlockArgument argument : statement.getBody()->getArguments())
    if (!argument.use_empty())
      mapping.map(argument, counter(argument.getArgNumber()));
  for (Operation &op : *statement.getBody())
    if (!isa<SourceOp>(op))
      code.clone(op, mapping)->walk(preventTrap);
  OpBuilder::InsertionGuard guard(code);
  Location outer = code.getLoc();
  statement.getBody()->walk([&](Operation *op) {
    if (!isa<LoadOp, StoreOp>(op))
      return;
    Operation *copy = mapping.lookup(op);
    code.setInsertionPoint(copy);
    code.setLoc(copy->getLoc());
    if (Value result = lower(op, Access(copy)))
      copy->getResult(0).replaceAllUsesWith(result);
    copy->erase();
  });
  code.setLoc(outer);
}

} // namespace gpuopt::skeleton
