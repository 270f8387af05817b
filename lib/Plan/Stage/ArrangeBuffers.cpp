// Layouts that only move cells. They come last, so that no analysis has to see through them.

#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Plan/KernelShape.h"
#include "gpuopt/Plan/Steps.h"
#include "gpuopt/Support/Log.h"

using namespace mlir;

namespace gpuopt {

static SmallVector<Access> accessesTo(BufferOp buffer) {
  SmallVector<Access> accesses;
  for (Operation *user : buffer->getUsers())
    if (!isa<AwaitOp>(user))
      accesses.emplace_back(user);
  return accesses;
}

static void rotateRows(BufferOp buffer, int64_t swizzle) {
  logDecision(buffer.getLoc(), "each row of '{0}' is rotated by {1} more", buffer.getName(),
              swizzle);
  for (Access &access : accessesTo(buffer)) {
    SmallVector<isl::pw_aff> subscripts = poly::results(access.subscripts());
    isl::pw_aff shift = subscripts[subscripts.size() - 2].scale(swizzle);
    subscripts.back() = subscripts.back().add(shift).mod(buffer.getType().getShape().back());
    access.redirect(buffer, poly::tuple(access.subscripts().space().domain(), subscripts));
  }
}

static bool isAwaited(BufferOp buffer) {
  return llvm::any_of(buffer->getUsers(), llvm::IsaPred<AwaitOp>);
}

static LogicalResult pack(StringAttr name, ArrayRef<BufferOp> members) {
  BufferOp first = members.front();
  MemRefType type = first.getType();
  if (members.size() == 1)
    return emitError(first.getLoc())
           << "'" << first.getName() << "' would be alone in the pack '" << name.getValue()
           << "': no other copy in it has the same shape, type and pipeline; start them at the "
           << "same loop, or leave out the pack";

  logDecision(first.getLoc(), "the pack '{0}' interleaves {1} buffers", name.getValue(),
              members.size());
  // A power of two keeps each record aligned for wide reads.
  SmallVector<int64_t> shape(type.getShape());
  shape.push_back(static_cast<int64_t>(llvm::PowerOf2Ceil(members.size())));
  OpBuilder builder(first);
  Value packed = BufferOp::create(builder, first.getLoc(), type.clone(shape), name, Memory::shared);
  for (size_t at : llvm::seq(members.size())) {
    BufferOp member = members[at];
    assert(member.getType() == type && "a pack is split by type");
    for (Access &access : accessesTo(member)) {
      isl::pw_aff place =
          poly::constant(access.subscripts().space().domain(), static_cast<int64_t>(at));
      access.redirect(packed, access.subscripts().flat_range_product(place));
    }
    member.replaceAllUsesWith(packed);
    member.erase();
  }
  return success();
}

LogicalResult arrangeBuffers(NestOp nest) {
  for (KernelOp kernel : kernelsIn(nest)) {
    llvm::MapVector<std::tuple<StringAttr, Type, unsigned>, SmallVector<BufferOp>> packs;
    for (BufferOp buffer : kernel.getOps<BufferOp>()) {
      if (auto swizzle = cast_if_present<IntegerAttr>(buffer->removeAttr(attr::swizzle)))
        rotateRows(buffer, swizzle.getInt());
      if (auto name = buffer->getAttrOfType<StringAttr>(attr::pack))
        packs[{name, buffer.getType(), isAwaited(buffer)}].push_back(buffer);
    }
    for (auto &[kind, members] : packs)
      if (failed(pack(std::get<StringAttr>(kind), members)))
        return failure();
  }
  return success();
}

} // namespace gpuopt
