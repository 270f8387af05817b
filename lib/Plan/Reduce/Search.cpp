#include "Search.h"

#include "BodyEdits.h"
#include "Combiner.h"
#include "gpuopt/Analysis/AccessAttributes.h"
#include "gpuopt/Analysis/Dependences.h"
#include "gpuopt/Analysis/UpdateChain.h"
#include "gpuopt/Dialect/Operators.h"
#include "gpuopt/Dialect/Speculation.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"

using namespace mlir;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace gpuopt {

/// The time of a tuple without a term.
constexpr int64_t never = INT64_MAX;

bool isInSearch(const Access &access) { return access.op->hasAttr(attr::search); }

bool isInSameSearch(const Access &one, const Access &other) {
  return one.op->getAttr(attr::search) == other.op->getAttr(attr::search);
}

static SmallVector<Access> membersOf(const Access &access) {
  return llvm::filter_to_vector(accessesIn(access.owner()),
                                [&](const Access &other) { return isInSameSearch(access, other); });
}

bool isCompanion(const Access &access) {
  if (!isInSearch(access))
    return false;
  Access key = membersOf(access).front();
  return key.array != access.array || subscriptText(key.op) != subscriptText(access.op);
}

Search::Search(const Access &key) : statement(key.statement()), keyElements(key.elements()) {
  IRMapping copies;
  copy = cast<StatementOp>(statement->clone(copies));
  for (auto [original, copied] : copies.getValueMap())
    originals.map(copied, original);
  for (auto [original, copied] : copies.getOperationMap())
    originals.map(copied, original);
  iterators =
      withoutBounds(statement->getParentOfType<NestOp>(),
                    iteratorsOf(statement)->as_map().intersect_domain(domainOf(statement)).wrap())
          .unwrap();
  for (const Access &member : membersOf(Access(copies.lookup(key.op)))) {
    if (member.writes)
      branch = cast<scf::IfOp>(member.op->getParentOp());
    else
      ofRecord.insert_range(derivedFrom(member.op->getResult(0)));
  }
  readComparison();
  findTimes();
  llvm::for_each(inputsOf(branch), [&](Value input) { require(input); });
  for (Value array : lateReads())
    for (const Access &read : accessesIn(*copy))
      if (read.array == array && (repeated.contains(read.op) || branch->isAncestor(read.op)))
        for (BlockArgument iterator : copy->getBody()->getArguments())
          if (involvesDim(inTermsOf(iterators, read), iterator.getArgNumber()))
            require(iterator);

  Type wide = IntegerType::get(statement.getContext(), 64);
  types.push_back(term.getType().isIndex() ? wide : term.getType());
  types.append(times.size(), wide);
  for (Type type : ValueRange(captured.getArrayRef()).getTypes()) {
    auto pair = dyn_cast<ComplexType>(type);
    types.append(pair ? 2 : 1, pair ? pair.getElementType() : type.isIndex() ? wide : type);
  }
}

void Search::readComparison() {
  Operation *comparison = branch.getCondition().getDefiningOp();
  bool isSwapped = ofRecord.contains(comparison->getOperand(0));
  term = comparison->getOperand(isSwapped ? 1 : 0);
  auto real = dyn_cast<arith::CmpFOp>(comparison);
  // Such as `ole` or `ugt`.
  StringRef predicate = real ? stringifyEnum(real.getPredicate())
                             : stringifyEnum(cast<arith::CmpIOp>(comparison).getPredicate());
  isUnsigned = predicate[0] == 'u';
  seeksLeast = (predicate[1] == 'l') != isSwapped;
  takesTies = predicate[2] == 'e';
}

void Search::findTimes() {
  auto order = poly::parse<isl::pw_multi_aff>(*statement.getSourceOrder());
  isl::map elements = iterators.reverse().apply_range(keyElements);
  isl::map moments = elements.reverse().apply_range(order.as_map());
  isl::map rivals = moments.reverse().apply_range(moments);
  for (auto [dim, time] : llvm::enumerate(poly::results(order)))
    if (canDifferAt(rivals, dim))
      times.push_back(takesTies ? time.neg() : time);
  isl::space space = order.space().domain();
  if (times.empty())
    times.push_back(poly::constant(space, 0));
  for (auto [at, time] : llvm::enumerate(times))
    for (BlockArgument iterator : copy->getBody()->getArguments())
      for (int64_t factor : {1, -1})
        if (time.ne_set(poly::dimension(space, iterator.getArgNumber()).scale(factor)).is_empty())
          timeOf[iterator] = {at, factor};
}

/// Whether the iterators and the host's values give `value` by arithmetic that cannot trap.
static bool followsFromIterators(Value value) {
  Operation *op = value.getDefiningOp();
  return !op || !op->getParentOfType<StatementOp>() ||
         (isa<arith::ArithDialect>(op->getDialect()) && canSpeculate(op) &&
          llvm::all_of(op->getOperands(), followsFromIterators));
}

void Search::require(Value value) {
  if (value == term || timeOf.contains(value) || !originals.contains(value))
    return;
  Operation *op = value.getDefiningOp();
  if (!op || !(ofRecord.contains(value) || followsFromIterators(value))) {
    captured.insert(value);
    return;
  }
  llvm::for_each(op->getOperands(), [&](Value operand) { require(operand); });
  repeated.insert(op);
}

SmallVector<Value> Search::lateReads() const {
  llvm::SetVector<Value> arrays;
  for (const Access &access : accessesIn(*copy))
    if (!isInSearch(access) && (repeated.contains(access.op) || branch->isAncestor(access.op)))
      arrays.insert(access.array);
  return arrays.takeVector();
}

/// The subscripts of an access of the copy, as a function of what `known` gives for the indices.
isl::pw_multi_aff Search::inTermsOf(const isl::map &known, const Access &access) const {
  return extended(known.reverse().apply_range(access.subscripts().as_map()).as_pw_multi_aff());
}

Value Search::emit(OpBuilder &builder, Location loc, const isl::pw_aff &ofIterators,
                   ValueRange values) const {
  auto nest = builder.getBlock()->getParent()->getParentOfType<NestOp>();
  auto names = llvm::map_to_vector(llvm::seq(poly::rank(ofIterators.space().domain())),
                                   [](unsigned dim) { return "iterator." + std::to_string(dim); });
  auto lookup = [&](StringRef name) {
    const auto *found = llvm::find(names, name);
    return found == names.end() ? parameterValue(nest, name) : values[found - names.begin()];
  };
  return poly::ExprEmitter(builder, loc, contextOf(nest), lookup)
      .emit(poly::bind(ofIterators, names));
}

Tuple Search::identity(OpBuilder &builder, Location loc) const {
  Tuple tuple =
      llvm::map_to_vector<2>(types, [&](Type type) { return createZero(builder, loc, type); });
  if (auto real = dyn_cast<FloatType>(types.front()))
    tuple[0] = arith::ConstantFloatOp::create(
        builder, loc, real, APFloat::getInf(real.getFloatSemantics(), !seeksLeast));
  else if (isUnsigned)
    tuple[0] = createIdentity(builder, loc, seeksLeast ? Operator::umin : Operator::umax, types[0]);
  else
    tuple[0] = createIdentity(builder, loc, seeksLeast ? Operator::min : Operator::max, types[0]);
  tuple[1] = arith::ConstantIntOp::create(builder, loc, never, 64);
  return tuple;
}

/// A NaN loses as `right`, and so never becomes `left`.
Tuple Search::combine(OpBuilder &at, Location loc, ValueRange left, ValueRange right) const {
  ImplicitLocOpBuilder builder(loc, at);
  Value wins;
  for (size_t member : llvm::reverse(llvm::seq(times.size() + 1))) {
    Value low = right[member], high = left[member];
    if (member == 0 && !seeksLeast)
      std::swap(low, high);
    auto compare = [&](CmpFPredicate real, CmpIPredicate integer) -> Value {
      if (isa<FloatType>(low.getType()))
        return arith::CmpFOp::create(builder, real, low, high);
      return arith::CmpIOp::create(builder, integer, low, high);
    };
    Value isAhead = compare(CmpFPredicate::OLT,
                            member == 0 && isUnsigned ? CmpIPredicate::ult : CmpIPredicate::slt);
    if (wins)
      wins = arith::AndIOp::create(builder, compare(CmpFPredicate::OEQ, CmpIPredicate::eq), wins);
    wins = wins ? arith::OrIOp::create(builder, isAhead, wins) : isAhead;
  }
  Tuple tuple;
  for (auto [kept, other] : llvm::zip_equal(left, right))
    tuple.push_back(arith::SelectOp::create(builder, wins, other, kept));
  return tuple;
}

void Search::collect(ValueRange share, const isl::pw_multi_aff &position) {
  Operation *original = originals.lookup(branch.getOperation());
  ImplicitLocOpBuilder builder(original->getLoc(), original);
  Location loc = builder.getLoc();
  Tuple tuple;
  auto add = [&](Value value) {
    if (isa<ComplexType>(value.getType()))
      tuple.append({complex::ReOp::create(builder, value), complex::ImOp::create(builder, value)});
    else if (value.getType().isIndex())
      tuple.push_back(arith::IndexCastOp::create(builder, builder.getI64Type(), value));
    else
      tuple.push_back(value);
  };
  add(originals.lookupOrDefault(term));
  for (const isl::pw_aff &time : times)
    add(emit(builder, loc, time, statement.getBody()->getArguments()));
  for (Value value : captured)
    add(originals.lookup(value));

  storeTuple(builder, loc, combine(builder, loc, loadTuple(builder, loc, share, position), tuple),
             share, position);
  for (Value buffer : share)
    for (Operation *access : buffer.getUsers())
      if (access->getBlock() == original->getBlock() && original->getParentOp() != statement)
        makeConditional(access);
  original->erase();
  // Another search of the statement may still need what is dead now.
  for (Operation *op : llvm::reverse(repeated))
    if (ofRecord.contains(op->getResult(0)))
      originals.lookup(op)->erase();
}

void Search::deliver(OpBuilder &at, Location loc, const isl::pw_multi_aff &element,
                     ValueRange tuple) const {
  ImplicitLocOpBuilder builder(loc, at);
  Value hasTerm = arith::CmpIOp::create(builder, CmpIPredicate::ne, tuple[1],
                                        arith::ConstantIntOp::create(builder, never, 64));
  auto guard = scf::IfOp::create(builder, hasTerm);
  builder.setInsertionPointToStart(guard.thenBlock());

  IRMapping values;
  auto restore = [&](Value value, Value member) {
    values.map(value, value.getType().isIndex()
                          ? arith::IndexCastOp::create(builder, value.getType(), member)
                          : member);
  };
  restore(term, tuple[0]);
  for (BlockArgument iterator : copy.get().getBody()->getArguments())
    if (auto found = timeOf.find(iterator); found != timeOf.end())
      restore(iterator, builder.createOrFold<arith::MulIOp>(
                            tuple[1 + found->second.first],
                            arith::ConstantIntOp::create(builder, found->second.second, 64)));
  size_t next = 1 + times.size();
  for (Value value : captured) {
    Value member = tuple[next++];
    if (isa<ComplexType>(value.getType()))
      member = complex::CreateOp::create(builder, value.getType(), member, tuple[next++]);
    restore(value, member);
  }
  auto known = llvm::map_to_vector(copy.get().getBody()->getArguments(),
                                   [&](Value iterator) { return values.lookupOrNull(iterator); });
  for (Operation *op : repeated)
    builder.clone(*op, values);
  builder.clone(*branch, values);

  for (Access &access : accessesIn(guard)) {
    makeConditional(access.op);
    if (isInSearch(access)) {
      access.redirect(access.array, inTermsOf(keyElements, access).pullback(element));
      access.op->removeAttr(attr::search);
      removeUpdate(access.op);
      continue;
    }
    // The winner's iteration is data here, so all subscripts become indirect.
    builder.setInsertionPoint(access.op);
    SmallVector<isl::pw_aff> affine = poly::results(inTermsOf(iterators, access));
    SmallVector<Value> subscripts(affine.size());
    for (auto [dim, subscript] : llvm::zip_equal(access.indirectDims, access.indirect()))
      subscripts[dim] = subscript;
    isl::space cells = element.space().domain();
    for (auto [subscript, function] : llvm::zip_equal(subscripts, affine)) {
      subscript = subscript ? subscript : emit(builder, loc, function, known);
      function = poly::constant(cells, 0);
    }
    auto load = cast<LoadOp>(access.op);
    load.getIndirectMutable().assign(subscripts);
    load.setIndirectDims(llvm::to_vector(llvm::seq<int64_t>(std::ssize(subscripts))));
    access.redirect(access.array, poly::tuple(cells, affine));
  }
}

} // namespace gpuopt
