// Privatisation of local variables. Each is split into live ranges, and a range gets one more
// dimension for each loop in whose iterations it is private.

#include "Temporaries.h"

#include "gpuopt/Analysis/Dependences.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::raising {

static unsigned loopsWithin(Operation *parent) {
  return isa<LoopOp>(parent) ? depthOf(parent) + 1 : 0;
}

/// Relates the iterations of one reference to the later ones of another, within one iteration of
/// the first `fixed` loops.
static isl::map laterIterations(const Reference &first, const Reference &second, unsigned fixed) {
  auto indices = [](const Reference &reference) {
    return scheduleOf(cast<StatementOp>(reference.site->op)).as_map();
  };
  isl::map all = isl::manage(
      isl_map_from_domain_and_range(first.scope.where.space().universe_set().release(),
                                    second.scope.where.space().universe_set().release()));
  unsigned shared = sharedDepth(first.op, second.op);
  isl::map later = risingWithin(all, fixed, shared);
  if (fixed <= shared && first.op != second.op && precedes(first.op, second.op))
    later = later.unite(equalUpTo(all, shared));
  return indices(first).apply_range(later).apply_range(indices(second).reverse());
}

namespace {
/// Splits one variable.
class Splitter {
public:
  Splitter(Prologue &prologue, References &references, memref::AllocaOp variable);

  /// No value of `range` enters or leaves an iteration of `parent`.
  void split(ReferenceList range, Operation *parent);

private:
  isl::map elements(const Reference &reference) const;
  bool isCovered(const Reference &read, ArrayRef<Reference *> by, unsigned fixed) const;
  bool areCovered(ArrayRef<Reference *> range, unsigned fixed) const;
  bool mayBeReadAfter(LoopOp loop, ArrayRef<Reference *> outside) const;
  std::optional<SmallVector<isl::set>> lastWrites(LoopOp loop, ArrayRef<Reference *> writes) const;
  Reference *repeatWrite(const Reference &write, const isl::set &where);
  void splitOffLoops(ReferenceList &range, Operation *parent);
  void allocate(ArrayRef<Reference *> range, unsigned depth);

  Prologue &prologue;
  References &references;
  memref::AllocaOp variable;
  SmallVector<Value> sizes;
};
} // namespace

Splitter::Splitter(Prologue &prologue, References &references, memref::AllocaOp variable)
    : prologue(prologue), references(references), variable(variable) {
  auto dynamic = variable.getDynamicSizes().begin();
  for (int64_t size : variable.getType().getShape())
    sizes.push_back(ShapedType::isStatic(size)
                        ? prologue.emit(size)
                        : prologue.emit(evaluateInvariant(prologue, *dynamic++)));
}

isl::map Splitter::elements(const Reference &reference) const {
  isl::space space = reference.scope.where.space();
  isl::map touched = poly::tuple(space, {}).as_map().intersect_domain(reference.scope.where);
  for (auto [subscript, size] : llvm::zip_equal(reference.subscripts, sizes)) {
    isl::set all = below(poly::dimension(poly::setSpace(1), 0), evaluateInvariant(prologue, size));
    isl::map next = subscript ? subscript->as_map() : all.insert_domain(space);
    touched = isl::manage(isl_map_flat_range_product(touched.release(), next.release()));
  }
  return touched;
}

/// Whether `read` only sees what writes among `by` stored in the same iteration of `fixed` loops.
bool Splitter::isCovered(const Reference &read, ArrayRef<Reference *> by, unsigned fixed) const {
  isl::map exposed = elements(read);
  for (const Reference *write : by) {
    auto alsoGuardsRead = [&](Guard guard) { return llvm::is_contained(read.guards, guard); };
    if (!write->writes() || write->isIndirect() || !llvm::all_of(write->guards, alsoGuardsRead))
      continue;
    unsigned same = fixed;
    for (Guard guard : write->guards)
      same = std::max(same, guard.depth);
    exposed = exposed.subtract(
        laterIterations(*write, read, same).reverse().apply_range(elements(*write)));
    if (exposed.is_empty())
      return true;
  }
  return false;
}

bool Splitter::areCovered(ArrayRef<Reference *> range, unsigned fixed) const {
  return llvm::all_of(range, [&](const Reference *reference) {
    return reference->writes() || isCovered(*reference, range, fixed);
  });
}

bool Splitter::mayBeReadAfter(LoopOp loop, ArrayRef<Reference *> outside) const {
  return llvm::any_of(outside, [&](const Reference *read) {
    unsigned shared = sharedDepth(loop, read->op);
    if (read->writes())
      return false;
    if (precedes(read->op, loop))
      return shared > 0 && !isCovered(*read, outside, shared);
    auto follows = [&](const Reference *write) { return precedes(loop, write->op); };
    return !isCovered(*read, llvm::filter_to_vector(outside, follows), shared);
  });
}

/// For each write, the iterations whose value outlives `loop`. Fails if data decides, or if no
/// iteration overwrites another's value, for then there is nothing to gain.
std::optional<SmallVector<isl::set>> Splitter::lastWrites(LoopOp loop,
                                                          ArrayRef<Reference *> writes) const {
  unsigned depth = depthOf(loop);
  auto isInside = [&](Guard guard) { return guard.depth + (guard.isBound ? 1 : 0) > depth; };
  if (llvm::any_of(writes, [&](const Reference *write) {
        return write->isIndirect() || llvm::any_of(write->guards, isInside);
      }))
    return std::nullopt;
  bool isCarried = false;
  SmallVector<isl::set> survivors;
  for (const Reference *write : writes) {
    isl::set last = write->scope.where;
    for (const Reference *other : writes) {
      isl::map overwrites = elements(*write)
                                .apply_range(elements(*other).reverse())
                                .intersect(laterIterations(*write, *other, depth));
      isCarried |= !overwrites.is_subset(equalAt(overwrites, depth));
      last = last.subtract(overwrites.domain());
    }
    if (prologue.usesBounds(last.gist(write->scope.where)))
      return std::nullopt;
    survivors.push_back(last.coalesce());
  }
  return isCarried ? std::optional(survivors) : std::nullopt;
}

/// Adds a second store that runs only in the iterations `where`.
Reference *Splitter::repeatWrite(const Reference &write, const isl::set &where) {
  std::vector<std::string> iterators;
  llvm::StringMap<Value> arguments;
  for (BlockArgument argument : write.site->op->getRegion(0).getArguments()) {
    iterators.push_back("iterator." + std::to_string(argument.getArgNumber()));
    arguments[iterators.back()] = argument;
  }
  auto lookup = [&](StringRef name) {
    return arguments.contains(name) ? arguments[name] : prologue.valueOf(name);
  };
  OpBuilder builder(write.op);
  Location loc = write.op->getLoc();
  Value condition =
      poly::ExprEmitter(builder, loc, poly::bind(write.scope.where, iterators), lookup)
          .emit(poly::bind(where, iterators));
  builder.setInsertionPointToStart(scf::IfOp::create(builder, loc, condition, false).thenBlock());
  Reference &repeated = references.emplace_back(write);
  repeated.op = builder.clone(*write.op);
  repeated.scope.where = where;
  return &repeated;
}

/// Takes out of `range` the references in loops whose iterations pass no value on.
void Splitter::splitOffLoops(ReferenceList &range, Operation *parent) {
  for (LoopOp loop : parent->getRegion(0).getOps<LoopOp>()) {
    ReferenceList inside;
    ReferenceList outside;
    for (Reference *reference : range)
      (loop->isAncestor(reference->op) ? inside : outside).push_back(reference);
    if (inside.empty())
      continue;
    bool isPrivate = areCovered(inside, loopsWithin(loop));
    if (isPrivate && mayBeReadAfter(loop, outside)) {
      ReferenceList writes = llvm::filter_to_vector(inside, std::mem_fn(&Reference::writes));
      std::optional<SmallVector<isl::set>> last = lastWrites(loop, writes);
      isPrivate = last.has_value();
      for (auto [write, where] : llvm::zip(writes, last.value_or(SmallVector<isl::set>())))
        if (!where.is_empty())
          outside.push_back(repeatWrite(*write, where));
    }
    if (isPrivate) {
      range = outside;
      split(inside, loop);
    } else {
      splitOffLoops(range, loop);
    }
  }
}

void Splitter::split(ReferenceList range, Operation *parent) {
  unsigned depth = loopsWithin(parent);
  Block &children = parent->getRegion(0).front();
  auto childOf = [&](const Reference *reference) {
    return children.findAncestorOpInBlock(*reference->op);
  };
  // A range cannot begin within a loop, whose next iteration could see its values.
  auto mayBeginAt = [&](size_t at) {
    Operation *child = childOf(range[at]);
    return child != childOf(range[at - 1]) || range[at]->op->getParentOp() == child;
  };
  for (size_t at = range.size(); at-- > 0;) {
    if (at > 0 && !(mayBeginAt(at) && areCovered(ArrayRef(range).drop_front(at), depth)))
      continue;
    ReferenceList part(ArrayRef(range).drop_front(at));
    range.truncate(at);
    splitOffLoops(part, parent);
    allocate(part, depth);
  }
}

void Splitter::allocate(ArrayRef<Reference *> range, unsigned depth) {
  if (llvm::all_of(range, std::mem_fn(&Reference::writes))) {
    for (Reference *write : range)
      std::exchange(write->op, nullptr)->erase();
    return;
  }
  const Site *site = range.front()->site;
  auto isAtSite = [&](const Reference *reference) { return reference->site == site; };
  if (site->scope.depth() == depth && llvm::all_of(range, isAtSite) &&
      variable.getType().hasStaticShape()) {
    Operation *local = OpBuilder::atBlockBegin(&site->op->getRegion(0).front()).clone(*variable);
    for (Reference *reference : range)
      std::exchange(reference->op, nullptr)->replaceUsesOfWith(variable, local->getResult(0));
    return;
  }

  SmallVector<int64_t> shape(depth + sizes.size(), ShapedType::kDynamic);
  auto name = variable->getAttrOfType<StringAttr>(attr::name);
  OpBuilder builder = prologue.builder();
  Value temporary = TemporaryOp::create(builder, variable.getLoc(),
                                        MemRefType::get(shape, variable.getType().getElementType()),
                                        name ? name.getValue() : "value", sizes);
  for (Reference *reference : range) {
    reference->array = temporary;
    for (unsigned dim : llvm::seq(depth))
      reference->subscripts.insert(reference->subscripts.begin() + dim,
                                   poly::dimension(reference->scope.where.space(), dim));
  }
}

void makeTemporaries(Prologue &prologue, const Outline &outline, References &references) {
  llvm::MapVector<Value, ReferenceList> uses = byArray(references);
  for (auto [variable, parent] : outline.variables)
    Splitter(prologue, references, variable.getDefiningOp<memref::AllocaOp>())
        .split(uses.lookup(variable), parent);
}

} // namespace gpuopt::raising
