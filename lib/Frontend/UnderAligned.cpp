// Accesses that are aligned to less than their size: packed structs, typedefs with a lower
// alignment, and pointers cast from a byte offset.

#include "Arithmetic.h"
#include "Memory.h"

#include "gpuopt/Dialect/ProgramOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"

#include <numeric>

using namespace mlir;

namespace gpuopt::frontend {

void Memory::trustAlignment(Object &object, QualType pointee) {
  if (object.kind == Object::Kind::Pointee &&
      !b.ast.getBaseElementType(pointee)->isIncompleteType())
    object.alignment = std::min(object.alignment, b.ast.getTypeAlignInChars(pointee).getQuantity());
}

static std::string offsetName(QualType element, const Object &object) {
  return "the offset of a '" + element.getUnqualifiedType().getAsString() + "' in '" + object.name +
         "'";
}

/// `bytes` is a value of the prologue, and `of` a power of two.
void Memory::requireMultiple(Value bytes, int64_t of, const Twine &what) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(prologue.end());
  Value rest = arith::AndIOp::create(b, bytes, b.index(of - 1));
  RequireOp::create(b, arith::CmpIOp::create(b, arith::CmpIPredicate::eq, rest, b.index(0)),
                    (what + " is a multiple of " + Twine(of)).str());
}

namespace {

/// Divides a sum of products term by term, so that `4 * i` or `i * pitch` stays a plain subscript.
struct Divider {
  /// Null unless each term has a factor that is a multiple, or that the host can test.
  Value divide(Value value, bool mayTest) {
    if (std::optional<int64_t> known = constantOf(value))
      return *known % divisor ? nullptr : b.index(*known / divisor);
    Value quotient = divideParts(value, mayTest);
    Value invariant = quotient || !mayTest ? nullptr : prologue.hoist(asIndex(value));
    if (!invariant)
      return quotient;
    tested.push_back(invariant);
    return prologue.hoist(arith::DivSIOp::create(b, invariant, b.index(divisor)));
  }

  Value divideParts(Value value, bool mayTest) {
    Operation *op = value.getDefiningOp();
    if (isa_and_present<arith::IndexCastOp, arith::ExtSIOp, arith::IndexCastUIOp>(op)) {
      Value source = op->getOperand(0);
      bool keepsValue = isa<arith::IndexCastUIOp>(op) ? isWide(source) : isWide(value);
      return keepsValue ? divide(source, mayTest) : nullptr;
    }
    if (!isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) ||
        !(isWide(value) || cast<arith::ArithIntegerOverflowFlagsInterface>(op).hasNoSignedWrap()))
      return nullptr;
    size_t testedBefore = tested.size();
    if (isa<arith::MulIOp>(op)) {
      for (unsigned side : {0, 1})
        if (Value factor = divide(op->getOperand(side), mayTest))
          return b.multiply(factor, asIndex(op->getOperand(1 - side)));
      return nullptr;
    }
    Value lhs = divideBest(op->getOperand(0), mayTest),
          rhs = divideBest(op->getOperand(1), mayTest);
    if (lhs && rhs)
      return isa<arith::AddIOp>(op) ? b.add(lhs, rhs) : b.subtract(lhs, rhs);
    tested.truncate(testedBefore);
    return nullptr;
  }

  Value divideBest(Value value, bool mayTest) {
    Value proved = divide(value, /*mayTest=*/false);
    return proved || !mayTest ? proved : divide(value, /*mayTest=*/true);
  }

  static bool isWide(Value value) {
    return value.getType().isIndex() || value.getType().isInteger(64);
  }
  Value asIndex(Value value) {
    return value.getType().isIndex() ? value : toIndex(b, {value, b.ast.LongTy});
  }

  Emitter &b;
  Prologue &prologue;
  int64_t divisor;
  SmallVector<Value> tested = {};
};

} // namespace

/// An offset in bytes as one in elements, or null. Only where the type promises that it is whole
/// may that be left to the host.
Value Memory::wholeElements(Value bytes, QualType element, const Object &of) {
  int64_t size = b.bytes(element);
  if (!size || element->isIncompleteType())
    return nullptr;
  Divider divider{b, prologue, size};
  Value elements =
      divider.divideBest(bytes, b.ast.getTypeAlignInChars(element).getQuantity() == size);
  for (Value factor : divider.tested)
    requireMultiple(factor, size, offsetName(element, of));
  return elements;
}

void Memory::alignArray(const Place &place, Operation *array) {
  Object &object = *place.object;
  int64_t natural = b.ast.getTypeAlignInChars(place.type.getCanonicalType()).getQuantity();
  int64_t alignment = std::min(natural, object.alignment);
  auto divide = [&](int64_t bytes) { alignment = std::gcd(alignment, bytes); };
  divide(b.bytes(object.element));
  for (const Level &level : place.levels) {
    divide(offsetOf(level));
    if (level.field && !level.subscripts.empty())
      divide(b.bytes(b.ast.getBaseElementType(level.field->getType())));
  }
  if (std::optional<int64_t> offset = constantOf(object.offset)) {
    divide(*offset);
  } else if (object.offsetFactor % alignment != 0) {
    // C asks for this, but CPUs do not, and the device's copy is aligned at the argument.
    requireMultiple(object.offset, alignment, offsetName(object.element, object));
    object.offsetFactor = alignment;
  }
  if (alignment < natural)
    array->setAttr(attr::align, b.getI64IntegerAttr(alignment));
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
