// Each word of a slot has a bit that says that it is there, so no access needs to be ordered.

#include "LookBack.h"

#include "BodyEdits.h"
#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Dialect/ScanOps.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Plan/Steps.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace gpuopt {

constexpr int64_t wordBytes = 8;
constexpr int64_t payloadBits = 63;
constexpr int64_t fieldBits = 32;
constexpr int64_t clearingThreads = 256;

static Value index(Transfer::Builder &b, int64_t value) {
  return arith::ConstantIndexOp::create(b, value);
}

static Value word(Transfer::Builder &b, int64_t value) {
  return arith::ConstantIntOp::create(b, value, 64);
}

static StatementOp statementAt(OpBuilder &builder) {
  return builder.getBlock()->getParent()->getParentOfType<StatementOp>();
}

LookBack::LookBack(const KernelShape &shape, Location loc, const isl::set &blocks, unsigned dim,
                   ArrayRef<Transfer> levels)
    : shape(shape), loc(loc), blocks(blocks), levels(levels) {
  for (const Transfer &level : levels) {
    SmallVector<Field> &own = fields.emplace_back();
    int64_t used = payloadBits;
    for (auto [member, type] : llvm::enumerate(level.getTypes())) {
      int64_t bits = type.getIntOrFloatBitWidth();
      for (int64_t from = 0; from < bits; from += fieldBits) {
        int64_t width = std::min(bits - from, fieldBits);
        if (used + width > payloadBits) {
          ++words;
          used = 0;
        }
        own.push_back({member, from, width, words - 1, std::exchange(used, used + width)});
      }
    }
  }

  auto nest = shape.kernel->getParentOfType<NestOp>();
  Transfer::Builder b(loc, nest);
  poly::ExprEmitter emitter = parameterEmitter(b, loc, nest);
  auto dims = llvm::to_vector(llvm::seq(shape.hostDepth, shape.firstThread()));
  llvm::erase(dims, dim);
  dims.push_back(dim);
  Value slots = index(b, 1);
  for (unsigned at : dims) {
    isl::pw_aff count =
        isl::manage(isl_set_dim_max(poly::withoutDivisions(blocks).release(), static_cast<int>(at)))
            .add_constant(1);
    digits.emplace_back(at, emitter.emit(orElse(count, 0)));
    slots = b.createOrFold<arith::MulIOp>(digits.back().second, slots);
  }
  table = ScratchOp::create(b, MemRefType::get({ShapedType::kDynamic}, b.getI8Type()),
                            offsetOf(b, slots, 0));
}

Value LookBack::slotOf(Transfer::Builder &b) const {
  StatementOp statement = statementAt(b);
  Value slot = index(b, 0);
  for (auto [dim, count] : digits) {
    Value digit = addArgument(statement, poly::dimension(domainOf(statement).space(), dim));
    slot = b.createOrFold<arith::AddIOp>(digit, b.createOrFold<arith::MulIOp>(count, slot));
  }
  return slot;
}

/// The first word of the table counts the blocks that have started.
Value LookBack::offsetOf(Transfer::Builder &b, Value slot, int64_t at) const {
  Value first = b.createOrFold<arith::MulIOp>(slot, index(b, words * wordBytes));
  return b.createOrFold<arith::AddIOp>(first, index(b, (1 + at) * wordBytes));
}

LogicalResult
LookBack::addClearingKernel(function_ref<void(Transfer::Builder &, AddStatement)> fill) const {
  Transfer::Builder b(loc, shape.kernel);
  isl::space space = blocks.space();
  SmallVector<isl::pw_aff> schedule = leadingDims(space, shape.hostDepth);
  SmallVector<LoopOp> loops;
  StringAttr name = b.getStringAttr(KernelOp(shape.kernel).getName() + "_clear");
  auto map = [&](const isl::aff &function, HardwareDim dim) {
    loops.push_back(addLoop(b, loc, "clear." + Twine(loops.size()), std::nullopt));
    loops.back().setMappingAttr(
        MappingAttr::get(b.getContext(), name, dim, std::ssize(loops), loc));
    schedule.push_back(function);
  };
  for (unsigned dim : llvm::make_first_range(ArrayRef(digits).drop_back()))
    map(poly::dimension(space, dim), HardwareDim::bx);
  isl::aff block = poly::dimension(space, digits.back().first);
  map(block.scale_down(clearingThreads).floor(), HardwareDim::bx);
  map(block.mod(clearingThreads), HardwareDim::tx);
  auto add = [&](const isl::set &domain, const Twine &text) {
    b.setInsertionPointToEnd(loops.back().getBody());
    setSchedule(addStatement(b, loc, domain, text), poly::tuple(space, schedule));
  };

  add(poly::splitAt(blocks, shape.hostDepth).lexmin().wrap().flatten(), "no block has started");
  WriteOp::create(b, word(b, 0), table, index(b, 0), wordBytes);
  b.setInsertionPointToEnd(loops.back().getBody());
  // The arguments for the slot are functions of the domain, which the schedule no longer is.
  StatementOp clear = addStatement(b, loc, blocks, "empty this block's slot");
  Value slot = slotOf(b);
  for (int64_t at : llvm::seq(words))
    WriteOp::create(b, word(b, 0), table, offsetOf(b, slot, at), wordBytes);
  setSchedule(clear, poly::tuple(space, schedule));
  fill(b, add);
  return failure(failed(normalizeLoops(loops.front())) || failed(formKernels(loops.front())));
}

static Value resize(Transfer::Builder &b, Value integer, int64_t bits) {
  int64_t now = integer.getType().getIntOrFloatBitWidth();
  if (now == bits)
    return integer;
  return now < bits ? b.createOrFold<arith::ExtUIOp>(b.getIntegerType(bits), integer)
                    : b.createOrFold<arith::TruncIOp>(b.getIntegerType(bits), integer);
}

/// Adds `width` bits of `source`, from bit `from` on, to `target` at bit `to`.
static Value moveBits(Transfer::Builder &b, Value source, int64_t from, int64_t width, Value target,
                      int64_t to) {
  Value field = resize(b, b.createOrFold<arith::ShRUIOp>(source, word(b, from)), width);
  return b.createOrFold<arith::OrIOp>(
      b.createOrFold<arith::ShLIOp>(resize(b, field, 64), word(b, to)), target);
}

void LookBack::publish(Transfer::Builder &b, Value slot, unsigned level, ValueRange tuple) const {
  llvm::MapVector<int64_t, Value> message;
  for (const Field &field : fields[level]) {
    Value member = tuple[field.member];
    Value bits = b.createOrFold<arith::BitcastOp>(
        b.getIntegerType(member.getType().getIntOrFloatBitWidth()), member);
    Value &target = message.try_emplace(field.word, word(b, INT64_MIN)).first->second;
    target = moveBits(b, resize(b, bits, 64), field.from, field.width, target, field.shift);
  }
  for (auto [at, value] : message)
    AtomicOp::create(b, Type(), b.getAttr<UpdateAttr>(Operator::bit_or), value, table,
                     offsetOf(b, slot, at));
}

Transfer::Values LookBack::receive(Transfer::Builder &b, Value slot, unsigned level) const {
  ArrayRef<Type> types = levels[level].getTypes();
  Transfer::Values tuple(types.size(), word(b, 0));
  DenseMap<int64_t, Value> message;
  for (const Field &field : fields[level]) {
    Value &source = message[field.word];
    if (!source)
      source = ReceiveOp::create(b, b.getI64Type(), table, offsetOf(b, slot, field.word));
    tuple[field.member] =
        moveBits(b, source, field.shift, field.width, tuple[field.member], field.from);
  }
  for (auto [member, type] : llvm::zip_equal(tuple, types))
    member =
        b.createOrFold<arith::BitcastOp>(type, resize(b, member, type.getIntOrFloatBitWidth()));
  return tuple;
}

Transfer::Values LookBack::exchange(Transfer::Builder &b, unsigned level, ValueRange own) const {
  const Transfer &transfer = levels[level];
  StatementOp statement = statementAt(b);
  isl::space space = domainOf(statement).space();
  int64_t threads = shape.threadCount();
  Value slot = slotOf(b);
  Value block = addArgument(statement, poly::dimension(space, digits.back().first));
  Value thread = addArgument(statement, shape.threadNumber(space));
  Value place = arith::RemUIOp::create(b, block, index(b, threads));
  auto compare = [&](CmpIPredicate predicate, Value left, Value right) -> Value {
    return arith::CmpIOp::create(b, predicate, left, right);
  };
  auto publishIf = [&](CmpIPredicate isLastOfGroup, function_ref<Transfer::Values()> tuple) {
    Value isLeader = compare(CmpIPredicate::eq, thread, index(b, 0));
    Value isDue = compare(isLastOfGroup, place, index(b, threads - 1));
    auto branch = scf::IfOp::create(b, arith::AndIOp::create(b, isLeader, isDue));
    b.setInsertionPointToStart(branch.thenBlock());
    publish(b, slot, level, tuple());
    b.setInsertionPointAfter(branch);
  };

  publishIf(CmpIPredicate::ne, [&] { return Transfer::Values(own); });
  // Thread 0 looks furthest back.
  Value distance = arith::SubIOp::create(b, arith::AddIOp::create(b, place, index(b, 1)), thread);
  Value isEarlier = compare(CmpIPredicate::sgt, distance, index(b, 0));
  Value exists = compare(CmpIPredicate::sle, distance, block);
  auto looks =
      scf::IfOp::create(b, transfer.getTypes(), arith::AndIOp::create(b, isEarlier, exists),
                        /*withElseRegion=*/true);
  b.setInsertionPointToStart(looks.thenBlock());
  scf::YieldOp::create(b, receive(b, arith::SubIOp::create(b, slot, distance), level));
  b.setInsertionPointToStart(looks.elseBlock());
  scf::YieldOp::create(b, transfer.identity(b));
  b.setInsertionPointAfter(looks);
  Transfer::Values before = transfer.scan(b, looks.getResults(), threads).take_back(own.size());
  publishIf(CmpIPredicate::eq, [&] { return transfer.compose(b, before, own); });
  return before;
}

} // namespace gpuopt
