#include "Replay.h"

#include "BodyEdits.h"
#include "UpdateOrder.h"
#include "gpuopt/Analysis/Collapsed.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace gpuopt {

/// Each element of a thread's share gets a copy of the replay.
constexpr int64_t maxCopies = 8;

/// Whether what `read` has read is still in global memory when the tuple is passed on.
static bool lasts(const KernelShape &shape, const Reduction &reduction, const Access &read) {
  if (!stridedArrayOf(read.array) && !read.array.getDefiningOp<memref::GetGlobalOp>())
    return false;
  for (const Access &write : accessesIn(shape.kernel)) {
    if (!write.writes || !mayOverlap(write.array, read.array))
      continue;
    if (write.array != read.array)
      return false;
    isl::map pairs =
        equalUpTo(read.elements().apply_range(write.elements().reverse()), shape.hostDepth);
    // A later kernel also sees what the same iteration has just written.
    if (reduction.isDeferred() && write.op->getBlock() == write.statement().getBody() &&
        write.statement() == read.statement() &&
        write.op->isBeforeInBlock(write.op->getBlock()->findAncestorOpInBlock(*read.op)))
      pairs = pairs.subtract(equalUpTo(pairs, pairs.domain_tuple_dim()));
    if (!pairs.is_empty())
      return false;
  }
  return true;
}

std::unique_ptr<Replay> Replay::prepare(const KernelShape &shape, const Reduction &reduction) {
  if (!reduction.isDeferred() && reduction.layout->size() > maxCopies)
    return nullptr;
  auto replay = std::make_unique<Replay>();
  replay->nest = shape.kernel->getParentOfType<NestOp>();
  replay->array = reduction.updates.front().array;
  replay->update = reduction.updates.front().update;
  const Lifetime &lifetime = reduction.layout->lifetime;
  for (unsigned dim : llvm::seq(reduction.isDeferred() ? shape.hostDepth : lifetime.depth))
    if (!llvm::is_contained(lifetime.spanned, dim))
      replay->sharedDims.push_back(dim);

  llvm::SetVector<StatementOp> statements;
  for (const Access &update : reduction.updates)
    statements.insert(update.statement());
  for (StatementOp statement : statements) {
    auto isLoaded = [&](BoundOp bound) {
      return involvesParameter(domainOf(statement), bound.getName());
    };
    if (!statement.getSourceOrderAttr() || llvm::any_of(replay->nest.getOps<BoundOp>(), isLoaded))
      return nullptr;
    IRMapping copies;
    StatementOp slice = *replay->slices.emplace_back(cast<StatementOp>(statement->clone(copies)));
    SmallVector<Access> reads;
    for (const Access &access : accessesIn(statement)) {
      if (access.array == replay->array && access.update == replay->update)
        continue;
      if (access.writes)
        copies.lookup(access.op)->erase();
      else
        reads.push_back(access);
    }
    eraseDeadOps(slice);
    DenseSet<Operation *> kept;
    slice.walk([&](Operation *op) { kept.insert(op); });
    if (llvm::any_of(kept, llvm::IsaPred<BoundValuesOp>) ||
        llvm::any_of(reads, [&](const Access &read) {
          return kept.contains(copies.lookup(read.op)) && !lasts(shape, reduction, read);
        }))
      return nullptr;
  }
  return replay;
}

/// Turns isl's loops over the terms into `scf`. Their accesses are plain ones, which the later
/// steps of planning leave alone.
class ReplayEmitter {
public:
  ReplayEmitter(const Replay &replay, OpBuilder &at, Location loc)
      : replay(replay), builder(loc, at) {}

  Value run(const isl::pw_multi_aff &element, Value old, Value hasNaN) {
    isl::union_map schedule = describeTerms(element);
    running = memref::AllocaOp::create(builder, MemRefType::get({}, old.getType()));
    if (hasNaN) {
      emitSuffixes(schedule, old, hasNaN);
    } else {
      memref::StoreOp::create(builder, old, running);
      emitScan(schedule);
    }
    return memref::LoadOp::create(builder, running);
  }

private:
  static std::string elementName(unsigned dim) { return "__element" + std::to_string(dim); }
  static std::string indexName(unsigned dim) { return "__term" + std::to_string(dim); }

  /// Maps the iterations whose terms are in the tuple to their times in the C.
  isl::union_map describeTerms(const isl::pw_multi_aff &element) {
    auto holder = builder.getBlock()->getParent()->getParentOfType<StatementOp>();
    auto sharedName = [](unsigned dim) { return "__shared" + std::to_string(dim); };
    for (unsigned dim : replay.sharedDims)
      values[sharedName(dim)] = addArgument(holder, poly::dimension(element.space().domain(), dim));
    for (auto [dim, subscript] : llvm::enumerate(poly::results(element)))
      values[elementName(dim)] = addArgument(holder, subscript);

    unsigned length = 0;
    for (const auto &slice : replay.slices)
      length = std::max(length, sourceTimeOf(*slice).size());
    isl::union_map schedule = isl::union_map::empty(poly::context());
    for (auto [number, slice] : llvm::enumerate(replay.slices)) {
      auto domain = poly::parse<isl::set>(slice.get().getDomain());
      isl::space space = domain.space();
      isl::set terms = isl::set::empty(space);
      for (const Access &access : accessesIn(*slice))
        if (access.writes)
          terms = terms.unite(hits(access));
      for (unsigned dim : replay.sharedDims)
        domain = domain.intersect(isl::pw_aff(poly::dimension(space, dim))
                                      .eq_set(poly::parameter(space, sharedName(dim))));
      schedule = schedule.unite(sourceTimeOf(*slice, length)
                                    .as_map()
                                    .intersect_domain(domain.intersect(terms).coalesce())
                                    .set_domain_tuple("slice" + std::to_string(number)));
    }
    return schedule.intersect_params(contextOf(replay.nest));
  }

  /// The iterations in which an update is one of the element.
  static isl::set hits(const Access &update) {
    isl::set where = update.subscripts().domain();
    for (auto [dim, subscript] : llvm::enumerate(poly::results(update.subscripts())))
      where = where.intersect(subscript.eq_set(poly::parameter(where.space(), elementName(dim))));
    return where;
  }

  void emitSuffixes(const isl::union_map &schedule, Value old, Value hasNaN) {
    isl::set times = schedule.range().as_set();
    SmallVector<isl::pw_aff> firsts = poly::results(times.lexmin_pw_multi_aff());
    SmallVector<isl::pw_aff> lasts = poly::results(times.lexmax_pw_multi_aff());
    unsigned dim = 0;
    while (dim + 1 < firsts.size() && firsts[dim].ne_set(lasts[dim]).is_empty())
      ++dim;
    Value first = emitter().emit(firsts[dim]);
    Value end = emitter().emit(lasts[dim].add_constant(1));
    Value one = arith::ConstantIndexOp::create(builder, 1);
    Value all = arith::SubIOp::create(builder, end, first);
    Value span = arith::SelectOp::create(builder, hasNaN, one, all);
    metNaN = memref::AllocaOp::create(builder, MemRefType::get({}, builder.getI1Type()));
    Value no = arith::ConstantIntOp::create(builder, 0, 1);
    memref::StoreOp::create(builder, no, metNaN);

    OpBuilder::InsertionGuard guard(builder);
    auto loop = scf::WhileOp::create(builder, span.getType(), span, nullptr,
                                     [](OpBuilder &after, Location loc, ValueRange next) {
                                       scf::YieldOp::create(after, loc, next);
                                     });
    builder.setInsertionPointToStart(loop.getBeforeBody());
    span = loop.getBeforeArguments().front();
    Value isWhole = arith::CmpIOp::create(builder, arith::CmpIPredicate::sge, span, all);
    Value start = arith::SelectOp::create(builder, isWhole, old,
                                          createZero(builder, builder.getLoc(), old.getType()));
    memref::StoreOp::create(builder, start, running);
    values["__from"] = arith::SubIOp::create(builder, end, span);
    isl::space space = times.space();
    emitScan(schedule.intersect_range(
        isl::pw_aff(poly::dimension(space, dim)).ge_set(poly::parameter(space, "__from"))));
    Value isDone = arith::OrIOp::create(builder, isWhole, memref::LoadOp::create(builder, metNaN));
    Value goesOn = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, isDone, no);
    scf::ConditionOp::create(builder, goesOn,
                             arith::AddIOp::create(builder, span, span).getResult());
  }

  void emitScan(const isl::union_map &schedule) {
    emit(isl::ast_build::from_context(contextOf(replay.nest)).node_from_schedule_map(schedule));
  }

  poly::ExprEmitter emitter() {
    return {builder, builder.getLoc(), contextOf(replay.nest), [this](StringRef name) {
              Value value = values.lookup(name);
              return value ? value : parameterValue(replay.nest, name);
            }};
  }

  void emit(const isl::ast_node &node) {
    OpBuilder::InsertionGuard guard(builder);
    if (node.isa<isl::ast_node_block>()) {
      node.as<isl::ast_node_block>().children().foreach (
          [&](const isl::ast_node &child) { emit(child); });
    } else if (node.isa<isl::ast_node_for>()) {
      emitLoop(node.as<isl::ast_node_for>());
    } else if (node.isa<isl::ast_node_if>()) {
      auto test = node.as<isl::ast_node_if>();
      auto branch =
          scf::IfOp::create(builder, emitter().emitCondition(test.cond()), test.has_else_node());
      builder.setInsertionPoint(branch.thenYield());
      emit(test.then_node());
      if (test.has_else_node()) {
        builder.setInsertionPoint(branch.elseYield());
        emit(test.else_node());
      }
    } else {
      emitInstance(node.as<isl::ast_node_user>().expr().as<isl::ast_expr_op>());
    }
  }

  void emitLoop(const isl::ast_node_for &loop) {
    std::string name = loop.iterator().as<isl::ast_expr_id>().id().name();
    // isl tests `counter <= limit` or `counter < limit`.
    auto test = loop.cond().as<isl::ast_expr_op>();
    Value begin = emitter().emitIndex(loop.init());
    Value end = emitter().emitIndex(test.arg(1));
    if (test.isa<isl::ast_expr_op_le>())
      end = arith::AddIOp::create(builder, end, arith::ConstantIndexOp::create(builder, 1));
    auto counted = scf::ForOp::create(builder, begin, end, emitter().emitIndex(loop.inc()));
    keepRolled(counted);
    values[name] = counted.getInductionVar();
    builder.setInsertionPointToStart(counted.getBody());
    emit(loop.body());
  }

  void emitInstance(const isl::ast_expr_op &call) {
    std::string name = call.arg(0).as<isl::ast_expr_id>().id().name();
    StatementOp slice = *replay.slices[std::stoi(name.substr(strlen("slice")))];
    auto names = llvm::map_to_vector(llvm::seq(call.n_arg() - 1), indexName);
    for (auto [dim, index] : llvm::enumerate(names))
      values[index] = emitter().emitIndex(call.arg(static_cast<int>(dim) + 1));

    IRMapping mapping;
    for (auto [argument, iterator] :
         llvm::zip_equal(slice.getBody()->getArguments(), poly::results(*iteratorsOf(slice))))
      mapping.map(argument, emitter().emit(poly::bind(iterator, names)));
    SmallVector<Access> accesses;
    for (Operation &op : *slice.getBody())
      accesses.append(accessesIn(builder.clone(op, mapping)));
    for (const Access &access : accesses)
      lowerAccess(Access(access.op), names);
  }

  void lowerAccess(const Access &access, ArrayRef<std::string> names) {
    builder.setInsertionPoint(access.op);
    if (access.writes) {
      auto branch = scf::IfOp::create(builder, emitter().emit(poly::bind(hits(access), names)));
      builder.setInsertionPoint(branch.thenYield());
      Value value = cast<StoreOp>(access.op).getValue();
      memref::StoreOp::create(builder, value, running);
      if (metNaN) {
        Value isNaN = arith::CmpFOp::create(builder, arith::CmpFPredicate::UNO, value, value);
        Value met = arith::OrIOp::create(builder, isNaN, memref::LoadOp::create(builder, metNaN));
        memref::StoreOp::create(builder, met, metNaN);
      }
    } else if (access.array == replay.array && access.update == replay.update) {
      access.op->replaceAllUsesWith(memref::LoadOp::create(builder, running));
    } else {
      SmallVector<Value> indices(access.subscripts().size());
      for (auto [dim, value] : llvm::zip_equal(access.indirectDims, access.indirect()))
        indices[dim] = value;
      for (auto [index, subscript] : llvm::zip_equal(indices, poly::results(access.subscripts())))
        index = index ? index : emitter().emit(poly::bind(subscript, names));
      Value array = expandView(builder, builder.getLoc(), access.array, indices);
      access.op->replaceAllUsesWith(
          memref::LoadOp::create(builder, access.op->getLoc(), array, indices));
    }
    access.op->erase();
  }

  const Replay &replay;
  ImplicitLocOpBuilder builder;
  /// Of the names in isl's expressions, apart from the nest's parameters.
  llvm::StringMap<Value> values;
  Value running;
  Value metNaN;
};

Value Replay::emit(OpBuilder &builder, Location loc, const isl::pw_multi_aff &element, Value old,
                   Value hasNaN) const {
  return ReplayEmitter(*this, builder, loc).run(element, old, hasNaN);
}

} // namespace gpuopt
