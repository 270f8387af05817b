// The verifiers of the nest ops. They parse each isl string, and check it against the loops and the
// parameters around it.

#include "gpuopt/Dialect/NestOps.h"

#include "gpuopt/Dialect/Operators.h"
#include "gpuopt/Polyhedral/Isl.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace gpuopt;

/// The space of `text`, or null if it is no `T`. Most attributes outlive many verifications, and
/// parsing them each time would take a tenth of a build.
template <typename T>
static isl::space spaceOf(StringRef text) {
  constexpr unsigned maxKnown = 1 << 14;
  thread_local llvm::StringMap<isl::space> known;
  if (auto found = known.find(text); found != known.end())
    return found->second;
  std::optional<T> parsed = poly::tryParse<T>(text);
  if (!parsed)
    return {};
  if (known.size() == maxKnown)
    known.clear();
  return known[text] = parsed->space();
}

/// The space of the attribute `what` of `op`, whose parameters the nest must define.
template <typename T>
static FailureOr<isl::space> verifyIsl(Operation *op, StringRef what, StringRef text) {
  isl::space space = spaceOf<T>(text);
  if (space.is_null())
    return op->emitOpError("cannot read its ") << what << " as isl notation";
  auto nest = isa<NestOp>(op) ? cast<NestOp>(op) : op->getParentOfType<NestOp>();
  if (!nest)
    return op->emitOpError("must be inside a 'gpuopt.nest'");
  for (const std::string &name : poly::parameterNames(space)) {
    auto isNamed = [&](BoundOp bound) { return bound.getName() == name; };
    if (!llvm::is_contained(nest.getNames().getAsValueRange<StringAttr>(), name) &&
        llvm::none_of(nest.getOps<BoundOp>(), isNamed))
      return op->emitOpError("uses the unknown parameter '") << name << "' in its " << what;
  }
  return space;
}

static LogicalResult verifyDomain(Operation *op, StringRef text) {
  FailureOr<isl::space> domain = verifyIsl<isl::set>(op, "domain", text);
  if (failed(domain))
    return failure();
  if (isl_space_is_params(domain->get()))
    return op->emitOpError("needs a domain with a list of dimensions");
  return success();
}

/// The number of dimensions in the verified domain of a statement or bound.
static unsigned rankOf(Operation *owner) {
  if (isa<BoundOp>(owner) || !owner->hasAttr(attr::iterators))
    return owner->getRegion(0).getNumArguments();
  return poly::rank(spaceOf<isl::set>(cast<StatementOp>(owner).getDomain()));
}

static LogicalResult verifyArguments(Operation *op, StringRef domain) {
  Region &body = op->getRegion(0);
  if (poly::rank(spaceOf<isl::set>(domain)) != rankOf(op) ||
      !llvm::all_of(body.getArgumentTypes(), llvm::IsaPred<IndexType>))
    return op->emitOpError("needs one index argument for each dimension of its domain");
  return success();
}

/// Checks a function of the iterators of `owner`, with `results` results if that is given.
static LogicalResult verifyFunction(Operation *op, Operation *owner, StringRef what, StringRef text,
                                    std::optional<int64_t> results) {
  FailureOr<isl::space> function = verifyIsl<isl::pw_multi_aff>(op, what, text);
  if (failed(function))
    return failure();
  const isl::space &space = *function;
  if (isl_space_is_set(space.get()) || poly::rank(space.domain()) != rankOf(owner))
    return op->emitOpError("needs one input in its ") << what << " for each iterator";
  if (results && poly::rank(space.range()) != *results)
    return op->emitOpError("needs ") << *results << " results in its " << what;
  return success();
}

template <typename... Allowed>
static LogicalResult verifyChildren(Operation *op) {
  for (Operation &child : op->getRegion(0).front())
    if (!isa<LoopOp, StatementOp, Allowed...>(child))
      return op->emitOpError("cannot hold '") << child.getName() << "'";
  return success();
}

template <typename AccessOp>
static LogicalResult verifyAccess(AccessOp op) {
  Operation *owner = op->template getParentOfType<StatementOp>();
  if (!owner && isa<LoadOp>(op))
    owner = op->template getParentOfType<BoundOp>();
  if (!owner)
    return op.emitOpError("must be inside a statement");
  int64_t rank = op.getArray().getType().getRank();
  auto isDimension = [&](int64_t dim) { return dim >= 0 && dim < rank; };
  if (op.getIndirectDims().size() != op.getIndirect().size() ||
      !llvm::all_of(op.getIndirectDims(), isDimension))
    return op.emitOpError("needs one dimension of the array for each indirect subscript");
  if (op.getValue().getType() != op.getArray().getType().getElementType() &&
      (isa<LoadOp>(op) || op->getNumResults() == 0))
    return op.emitOpError("needs a value of the array's element type");
  return verifyFunction(op, owner, "subscripts", op.getSubscripts(), rank);
}

LogicalResult NestOp::verify() {
  llvm::StringSet<> names(llvm::from_range, getNames().getAsValueRange<StringAttr>());
  if (names.size() != getNames().size() || names.size() != getParameters().size())
    return emitOpError("needs one distinct name for each parameter");
  FailureOr<isl::space> context = verifyIsl<isl::set>(*this, "context", getContextSet());
  if (failed(context))
    return failure();
  if (!isl_space_is_params(context->get()))
    return emitOpError("needs a context without dimensions");
  return verifyChildren<BoundOp, KernelOp>(*this);
}

void LoopOp::build(OpBuilder &builder, OperationState &state, StringRef name) {
  state.getOrAddProperties<Properties>().setName(builder.getStringAttr(name));
  state.addRegion()->emplaceBlock();
}

LogicalResult LoopOp::verify() {
  if (getUnrollAttr() && getUnrollAttr().getInt() < 0)
    return emitOpError("cannot be unrolled a negative number of times");
  return verifyChildren<KernelOp, BarrierOp>(*this);
}

LogicalResult KernelOp::verify() { return verifyChildren<BufferOp>(*this); }

LogicalResult StatementOp::verify() {
  int64_t depth = 0;
  for (auto loop = (*this)->getParentOfType<LoopOp>(); loop; loop = loop->getParentOfType<LoopOp>())
    ++depth;
  auto iterators = (*this)->getAttrOfType<StringAttr>(attr::iterators);
  if (failed(verifyDomain(*this, getDomain())) || failed(verifyArguments(*this, getDomain())) ||
      (iterators && failed(verifyFunction(*this, *this, "iterators", iterators,
                                          getRegion().getNumArguments()))) ||
      (getOrder() && failed(verifyFunction(*this, *this, "order", *getOrder(), std::nullopt))))
    return failure();
  return verifyFunction(*this, *this, "schedule", getSchedule(), depth);
}

LogicalResult BoundOp::verify() {
  if (!isa<YieldOp>(getBody()->back()))
    return emitOpError("must end with 'gpuopt.yield'");
  return failure(failed(verifyDomain(*this, getDomain())) ||
                 failed(verifyArguments(*this, getDomain())));
}

LogicalResult YieldOp::verify() {
  if (getValues().empty() || (isa<SeekOp>((*this)->getParentOp()) && getValues().size() > 1))
    return emitOpError("needs a value, and in a 'gpuopt.seek' only one");
  return success();
}

LogicalResult BoundValuesOp::verify() {
  if (auto nest = (*this)->getParentOfType<NestOp>())
    for (BoundOp bound : nest.getOps<BoundOp>())
      if (bound.getName() == getBound() &&
          bound->isBeforeInBlock(nest.getBody()->findAncestorOpInBlock(**this)) &&
          bound.getBody()->back().getNumOperands() == getNumResults())
        return success();
  return emitOpError("needs an earlier bound '") << getBound() << "' with as many values";
}

LogicalResult SeekOp::verify() {
  Block *body = getBody();
  if (body->getNumArguments() != 1 || !body->getArgument(0).getType().isIndex() ||
      !isa<YieldOp>(body->back()))
    return emitOpError("needs one index argument, and must end with 'gpuopt.yield'");
  return success();
}

LogicalResult LoadOp::verify() { return verifyAccess(*this); }

LogicalResult StoreOp::verify() {
  if (getAtomic() && !getUpdate())
    return emitOpError("can be atomic only if it is an update");
  if (getOld() && (!getAtomic() || getOld().getType() != getArray().getType().getElementType()))
    return emitOpError("can give the old element only if it is atomic");
  return verifyAccess(*this);
}

/// The value's type follows the array's, and is left out where it is the element type.
static ParseResult parseAccessType(OpAsmParser &parser, Type &array, Type &value) {
  MemRefType type;
  if (parser.parseType(type))
    return failure();
  array = type;
  value = type.getElementType();
  return failure(succeeded(parser.parseOptionalComma()) && parser.parseType(value));
}

static void printAccessType(OpAsmPrinter &printer, Operation *, MemRefType array, Type value) {
  printer << array;
  if (value != array.getElementType())
    printer << ", " << value;
}

#define GET_OP_CLASSES
#include "gpuopt/Dialect/NestOps.cpp.inc"

void gpuopt::GPUOptDialect::registerNestOps() {
  addOperations<
#define GET_OP_LIST
#include "gpuopt/Dialect/NestOps.cpp.inc"
      >();
}
