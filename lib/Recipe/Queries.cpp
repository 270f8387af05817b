#include "Queries.h"

#include "gpuopt/Analysis/Collapsed.h"
#include "gpuopt/Analysis/Legality.h"
#include "gpuopt/Schedule/Lookup.h"
#include "gpuopt/Schedule/LoopRange.h"
#include "gpuopt/Schedule/Printer.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace gpuopt::recipe {

static Attribute describeLoop(LoopOp loop, DenseMap<Operation *, int64_t> &ids) {
  Builder builder(loop.getContext());
  NamedAttrList fields;
  fields.set("name", loop.getNameAttr());
  fields.set("id", builder.getI64IntegerAttr(ids.try_emplace(loop, ids.size()).first->second));
  fields.set("hidden", builder.getBoolAttr(scheduling::isHidden(loop)));
  fields.set("vectorize", builder.getBoolAttr(loop.getVectorize()));
  if (loop.getUnroll())
    fields.set("unroll", loop.getUnrollAttr());
  if (MappingAttr mapping = loop.getMappingAttr()) {
    fields.set("kernel", mapping.getKernel());
    fields.set("dim", builder.getStringAttr(stringifyHardwareDim(mapping.getDim())));
    fields.set("position", builder.getI64IntegerAttr(mapping.getPosition()));
  }
  return fields.getDictionary(loop.getContext());
}

/// The set of the names that stand for what a statement writes, or reads.
static Attribute describeArrays(StatementOp statement, bool writes) {
  NamedAttrList names;
  auto yes = BoolAttr::get(statement.getContext(), true);
  for (const Access &access : accessesIn(statement)) {
    if (access.writes != writes)
      continue;
    for (StringRef name = arrayName(access.array); !name.empty();
         name = name.contains('.') ? name.rsplit('.').first : "")
      names.set(name, yes);
  }
  return names.getDictionary(statement.getContext());
}

Attribute describeStatements(NestOp nest) {
  Builder builder(nest.getContext());
  DenseMap<Operation *, int64_t> ids;
  SmallVector<Attribute> statements;
  for (StatementOp statement : statementsIn(nest)) {
    NamedAttrList fields;
    fields.set("loops",
               builder.getArrayAttr(llvm::map_to_vector(
                   loopsAround(statement), [&](LoopOp l) { return describeLoop(l, ids); })));
    fields.set("reads", describeArrays(statement, /*writes=*/false));
    fields.set("writes", describeArrays(statement, /*writes=*/true));
    WalkResult search = statement.walk([](LoopLikeOpInterface) { return WalkResult::interrupt(); });
    fields.set("holds_loop", builder.getBoolAttr(search.wasInterrupted()));
    fields.set("domain", statement.getDomainAttr());
    fields.set("schedule", statement.getScheduleAttr());
    for (int64_t number : statement.getNumbers()) {
      fields.set("number", builder.getI64IntegerAttr(number));
      statements.push_back(fields.getDictionary(nest.getContext()));
    }
  }
  return builder.getArrayAttr(statements);
}

/// The names of the loops whose indices share an iterator with `subscript`.
static ArrayAttr loopsAlong(StatementOp statement, const isl::pw_aff &subscript) {
  auto iterators = llvm::seq(statement.getBody()->getNumArguments());
  SmallVector<Attribute> names;
  for (auto [loop, index] :
       llvm::zip_equal(loopsAround(statement), poly::results(scheduleOf(statement)))) {
    auto isShared = [&](unsigned at) {
      return isl_pw_aff_involves_dims(index.get(), isl_dim_in, at, 1) == isl_bool_true &&
             isl_pw_aff_involves_dims(subscript.get(), isl_dim_in, at, 1) == isl_bool_true;
    };
    if (!scheduling::isHidden(loop) && llvm::any_of(iterators, isShared))
      names.push_back(loop.getNameAttr());
  }
  return ArrayAttr::get(statement.getContext(), names);
}

static Attribute describeDimension(const Access &access, int dim) {
  Builder builder(access.op->getContext());
  isl::pw_aff subscript = access.subscripts().at(dim);
  NamedAttrList fields;
  fields.set("loops", loopsAlong(access.statement(), subscript.gist(subscript.domain())));
  fields.set("indirect", builder.getBoolAttr(llvm::is_contained(access.indirectDims, dim)));
  if (ArrayOp array = stridedArrayOf(access.array)) {
    SmallVector<int64_t, 2> group = dimensionGroupsOf(access.array)[dim];
    if (auto stride = getConstantIntValue(array.getStrides()[group[0]]);
        stride && group.size() == 1)
      fields.set("stride", builder.getI64IntegerAttr(*stride));
  }
  return fields.getDictionary(builder.getContext());
}

Attribute describeAccesses(StatementOp statement) {
  Builder builder(statement.getContext());
  SmallVector<Attribute> accesses;
  for (const Access &access : accessesIn(statement)) {
    auto type = cast<MemRefType>(access.array.getType());
    SmallVector<Attribute> dimensions;
    for (int dim : llvm::seq(static_cast<int>(type.getRank())))
      dimensions.push_back(describeDimension(access, dim));
    auto bytes = static_cast<int64_t>(DataLayout().getTypeSize(type.getElementType()));
    NamedAttrList fields;
    fields.set("array", builder.getStringAttr(arrayName(access.array)));
    fields.set("writes", builder.getBoolAttr(access.writes));
    fields.set("element_bytes", builder.getI64IntegerAttr(bytes));
    fields.set("dimensions", builder.getArrayAttr(dimensions));
    accesses.push_back(fields.getDictionary(builder.getContext()));
  }
  return builder.getArrayAttr(accesses);
}

Attribute describeRange(LoopOp loop) {
  using scheduling::End;
  NamedAttrList fields;
  auto set = [&](StringRef name, std::optional<int64_t> value) {
    if (value)
      fields.set(name, Builder(loop.getContext()).getI64IntegerAttr(*value));
  };
  scheduling::Trips trips = scheduling::tripsOf(loop);
  set("step", trips.step);
  set("trips", trips.most);
  if (auto lower = scheduling::constantBoundOf(loop, End::Lower)) {
    set("lower", lower->value);
    if (!lower->isClipped)
      set("first", lower->value);
  }
  if (auto upper = scheduling::constantBoundOf(loop, End::Upper))
    set("upper", upper->value);
  return fields.getDictionary(loop.getContext());
}

Attribute describeDependences(NestOp nest) {
  std::string text;
  llvm::raw_string_ostream out(text);
  for (const Dependence &dependence : findDependences(nest))
    out << arrayName(dependence.source.array) << ": " << describeExample(dependence) << "\n  "
        << poly::print(dependence.pairs) << "\n";
  return StringAttr::get(nest.getContext(), text);
}

Attribute countViolations(NestOp nest) {
  size_t count = nest.getIllegalSince() ? findViolations(nest).size() : 0;
  return Builder(nest.getContext()).getI64IntegerAttr(static_cast<int64_t>(count));
}

static OwningOpRef<ModuleOp> tryToPlan(NestOp nest, const RecipeOptions &options) {
  bool isMapped = false;
  nest.walk([&](LoopOp loop) { isMapped |= loop.getMapping().has_value(); });
  if (!isMapped || !options.plan)
    return nullptr;
  // The recipe may be half way, so a refusal means nothing yet.
  ScopedDiagnosticHandler silence(nest.getContext(), [](Diagnostic &) { return success(); });
  OwningOpRef<ModuleOp> copy = nest->getParentOfType<ModuleOp>().clone();
  return succeeded(options.plan(*copy)) ? std::move(copy) : nullptr;
}

Attribute renderCode(NestOp nest, std::optional<int64_t> statement, const RecipeOptions &options) {
  OwningOpRef<ModuleOp> copy = tryToPlan(nest, options);
  NestOp planned;
  if (copy)
    copy->walk([&](NestOp found) { planned = found; });
  std::string text;
  llvm::raw_string_ostream out(text);
  scheduling::printCode(nest, planned, out, statement);
  return StringAttr::get(nest.getContext(), text);
}

} // namespace gpuopt::recipe
