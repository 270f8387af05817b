// Accesses that are aligned to less than their size: packed structs, typedefs with a lower
// alignment, and pointers cast from a byte offset.

#include "Arithmetic.h"
#include "Memory.h"

#include "gpuopt/Dialect/Alignment.h"
#include "gpuopt/Dialect/ProgramOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "llvm/Support/FormatVariadic.h"

#include <numeric>

using namespace mlir;

namespace gpuopt::frontend {

void Memory::trustAlignment(Object &object, QualType pointee) {
  if (object.kind == Object::Kind::Pointee &&
      !b.ast.getBaseElementType(pointee)->isIncompleteType())
    object.alignment = std::min(object.alignment, b.ast.getTypeAlignInChars(pointee).getQuantity());
}

void Memory::alignArray(const Place &place, Operation *array) {
  Object &object = *place.object;
  int64_t natural = b.ast.getTypeAlignInChars(place.type.getCanonicalType()).getQuantity();
  int64_t alignment = std::min(natural, object.alignment);
  auto divide = [&](int64_t bytes) { alignment = std::gcd(alignment, bytes); };
  divide(b.bytes(object.element));
  for (const Level &level : llvm::drop_begin(place.levels)) {
    divide(static_cast<int64_t>(b.ast.getFieldOffset(level.field) / 8));
    if (!level.subscripts.empty())
      divide(b.bytes(b.ast.getBaseElementType(level.field->getType())));
  }
  if (std::optional<int64_t> offset = constantOf(object.offset)) {
    divide(*offset);
  } else if (object.offsetFactor % alignment != 0) {
    // C asks for this, but CPUs do not, and the device's copy is aligned at the argument.
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(prologue.end());
    Value rest = arith::AndIOp::create(b, object.offset, b.index(alignment - 1));
    RequireOp::create(b, arith::CmpIOp::create(b, arith::CmpIPredicate::eq, rest, b.index(0)),
                      llvm::formatv("the offset of a '{0}' in '{1}' is a multiple of {2}",
                                    object.element.getUnqualifiedType().getAsString(), object.name,
                                    alignment)
                          .str());
    object.offsetFactor = alignment;
  }
  if (alignment < natural)
    array->setAttr(alignmentAttr, b.getI64IntegerAttr(alignment));
}

/// The places of the bytes of a scalar, the least significant first.
SmallVector<Place> Memory::bytesOf(const Place &place) {
  Place first = reinterpret(place, place.object->byteType);
  SmallVector<Place> bytes;
  for (int64_t position = 0; position < b.bytes(place.type); ++position)
    bytes.push_back(advance(first, b.index(position)));
  return bytes;
}

Value Memory::loadBytes(const Place &place) {
  auto join = [&](ArrayRef<Place> bytes, Type type) -> Value {
    Type word = b.getIntegerType(8 * bytes.size());
    Value bits = b.integer(word, 0);
    for (auto [position, byte] : llvm::enumerate(bytes)) {
      Value part = loadScalar(byte).number;
      if (bytes.size() > 1)
        part = arith::ExtUIOp::create(b, word, part);
      Value shift = b.integer(word, 8 * static_cast<int64_t>(position));
      bits = b.createOrFold<arith::OrIOp>(b.createOrFold<arith::ShLIOp>(part, shift), bits);
    }
    return b.createOrFold<arith::BitcastOp>(type, bits);
  };
  Type type = b.scalarType(place.type);
  SmallVector<Place> bytes = bytesOf(place);
  auto complex = dyn_cast<ComplexType>(type);
  if (!complex)
    return join(bytes, type);
  Value re = join(ArrayRef(bytes).take_front(bytes.size() / 2), complex.getElementType());
  Value im = join(ArrayRef(bytes).drop_front(bytes.size() / 2), complex.getElementType());
  return complex::CreateOp::create(b, type, re, im);
}

void Memory::storeBytes(const Place &place, Value value) {
  SmallVector<Value, 2> parts = {value};
  if (isa<ComplexType>(value.getType()))
    parts = {complex::ReOp::create(b, value), complex::ImOp::create(b, value)};
  SmallVector<Place> bytes = bytesOf(place);
  const Place *next = bytes.begin();
  for (Value part : parts) {
    IntegerType word = b.getIntegerType(part.getType().getIntOrFloatBitWidth());
    Value bits = b.createOrFold<arith::BitcastOp>(word, part);
    for (unsigned shift = 0; shift < word.getWidth(); shift += 8) {
      Value byte = b.createOrFold<arith::ShRUIOp>(bits, b.integer(word, shift));
      if (word.getWidth() > 8)
        byte = arith::TruncIOp::create(b, b.getI8Type(), byte);
      storeScalar(*next++, byte);
    }
  }
}

} // namespace gpuopt::frontend
