#ifndef GPUOPT_FRONTEND_MEMORY_H
#define GPUOPT_FRONTEND_MEMORY_H

#include "Invariants.h"

#include "llvm/ADT/SmallPtrSet.h"

#include <deque>
#include <map>

namespace gpuopt::frontend {

struct Object;

/// No scalar needs more.
inline constexpr int64_t maxAlignment = 16;

/// An object or a field of it, with the subscripts that follow: `grid[i][j]`, or `.v[k]`.
struct Level {
  const clang::FieldDecl *field = nullptr;
  SmallVector<Value, 2> subscripts;
  /// One subscript runs over all of several dimensions.
  bool isFlat = false;
  /// A pointer such as `&A[i][j]`, which code moves from row to row.
  bool mayLeaveRow = false;
  /// Where the base class lies that the element is seen as.
  int64_t baseOffset = 0;
};

/// An lvalue. A pointer's value is the place it points to, so its object is known when compiling.
struct Place {
  enum class Part : uint8_t { Whole, Real, Imaginary };

  /// Null for the null pointer.
  Object *object = nullptr;
  SmallVector<Level, 1> levels;
  QualType type;
  Part part = Part::Whole;
  /// In a table of pointers, the subscripts that choose the row.
  SmallVector<Value, 0> rows = {};
};

/// Pointers in memory, between which subscripts choose.
struct Table {
  Prologue::Entry entry;
  /// `cells[].data`
  std::string name;
  /// Where they lie. Null subscripts stand for a row's.
  Place source;
  /// For each dimension after the first, of which the last runs along a row.
  SmallVector<Value> firsts = {}, extents = {};
};

/// A number, or else a pointer.
struct Scalar {
  Value number;
  Place pointer;

  Scalar(Value number) : number(number) {}
  Scalar(Place pointer) : pointer(std::move(pointer)) {}
};

/// The scalars of a value in the order of declaration: one, unless it is a struct.
using RValue = SmallVector<Scalar, 1>;

/// A pointer that is assigned. Its subscripts are variables, while the array that it points into
/// is followed through the code.
struct PointerVariable {
  mlir::Block *scope = nullptr;
  std::optional<Place> target;
  SmallVector<Value> subscripts;
  bool wasRedirected = false;
  /// The blocks that have assigned it since it last changed arrays.
  llvm::SmallPtrSet<mlir::Block *, 4> assignedIn;
  /// The loops that read it before they assign it.
  llvm::SmallPtrSet<mlir::Operation *, 4> carriedBy;
};

/// A table whose pointers move together. A *sweep* is a loop over all of them.
struct Cursors {
  /// The first pointer, as a number.
  Place cells;
  std::string name;
  int64_t elementBytes = 0;
  /// How many there are, and the variable that tells by how many elements they have moved.
  Value count, distance;
  /// For each sweep, the distance of its current pointer, up to where its body is lowered.
  llvm::DenseMap<mlir::Operation *, Value> sweeps;
};

/// What holds one scalar field of all the elements of an object.
struct Leaf {
  Value memref;
  RValue values;
  std::vector<mlir::Attribute> constants;
  PointerVariable pointer;
};

struct Object {
  enum class Kind : uint8_t {
    /// In `memref.alloca`s.
    Local,
    /// Never written after it is defined, so in SSA values.
    Fixed,
    /// In `memref.global`s.
    Table,
    /// Behind a pointer argument, seen through `gpuopt.array`s.
    Pointee,
    /// One of two places, as a reference to `c ? a : b` is.
    Choice
  };

  Kind kind = Kind::Local;
  std::string name;
  QualType element;
  /// The extents of its dimensions. A pointee's first is null if it is not declared.
  SmallVector<Value> sizes;
  /// A pointee's argument, and its distance from it in bytes.
  Value base, offset;
  /// Set if a pointee is any one row of this.
  const Table *table = nullptr;
  /// What is known to divide `offset`, and the least that a pointer's type has said of its address.
  int64_t offsetFactor = maxAlignment, alignment = maxAlignment;
  /// Set if a pointee's first subscript counts bytes. It is then accessed through these.
  QualType byteType;
  /// A choice is its first arm if `test` holds.
  Value test;
  SmallVector<Place, 0> arms;
  /// For a choice between arrays, the loop in which it is made.
  mlir::Operation *chosenIn = nullptr;
  /// For memory from `malloc` or `new`: an op where that is called, and until a cast gives the
  /// memory a type, its bytes.
  mlir::Operation *allocation = nullptr;
  Value untypedBytes;
  bool isCleared = false;
  /// By the path of fields: `.position.x`.
  std::map<std::string, Leaf> leaves;
};

inline bool isChoice(const Place &place) {
  return place.object && place.object->kind == Object::Kind::Choice;
}

/// Whether two pointers differ in their subscripts alone.
bool pointIntoSameArray(const Place &lhs, const Place &rhs);
/// The path of fields that names the leaf of a place.
std::string pathOf(const Place &place);
/// Those of all its levels.
SmallVector<Value *> subscriptsOf(Place &place);

/// C's objects, and the places in them.
class Memory {
public:
  Memory(Emitter &b, Prologue &prologue, Hindsight &hindsight)
      : b(b), prologue(prologue), hindsight(hindsight), invariants(prologue, hindsight) {}

  // Objects.cpp
  void setSize(const Expr *size, Value value) { variableSizes[size] = value; }
  /// Null for a dimension whose extent is not known.
  SmallVector<Value> extents(QualType type);
  Value elementCount(QualType type);
  Place local(StringRef name, QualType type);
  Place fixed(StringRef name, QualType type, const RValue &value);
  /// The first byte of new memory, which `giveType` turns into a local array.
  Place untyped(StringRef name, Value bytes, bool isCleared);
  void giveType(Object &object, QualType element, Value count);
  /// Nothing unless `initializer` is made of constants.
  std::optional<Place> table(StringRef name, QualType type, const Expr *initializer);
  /// The first element behind `base`. `rows` is their number, or null.
  Place pointee(StringRef name, Value base, QualType type, Value rows);
  /// A field that is a reference gives what it refers to.
  Place field(Place place, const clang::FieldDecl *field);
  /// The base class `type`, which lies `bytes` into `derived`.
  Place base(Place derived, QualType type, int64_t bytes);
  /// The fields of a struct, those of its bases first, refusing what is more than a list of them.
  SmallVector<const clang::FieldDecl *> fieldsOf(QualType type);
  SmallVector<Place> scalarsOf(const Place &place);
  /// Refuses a value with too many scalars to move them one by one.
  void checkCopyable(QualType type);

  // Accesses.cpp
  RValue load(const Place &place);
  void store(const Place &place, const RValue &value);
  Value alloca(StringRef name, mlir::Type element, ArrayRef<Value> sizes = {});

  // Pointers.cpp
  Place firstElement(Place array);
  Place advance(Place pointer, Value elements);
  Place castPointer(Place pointer, QualType pointee);
  /// Lets a pointer into an array's first row stand for the whole array, as C programmers do.
  static Place release(Place pointer);
  /// Merges the last subscripts of a pointer to a scalar or struct, so that one tells its position.
  Place linear(const Place &pointer);
  /// `lhs - rhs`.
  Value distance(Place lhs, Place rhs);
  /// Has the sign of `lhs - rhs`, also for pointers into different arrays.
  Value order(const Place &lhs, const Place &rhs);
  Value isNonNull(const Place &pointer);
  /// From here on it is not known which array a pointer variable points into.
  void losePointer(const Place &place);
  /// Refuses it if it has been assigned since.
  void checkStillLost(const Place &place);

  // Choices.cpp
  /// Evaluates only the side that `test` chooses, as far as anything can tell.
  RValue choose(Value test, llvm::function_ref<RValue()> whenTrue,
                llvm::function_ref<RValue()> whenFalse);
  /// A place that is found, and may be accessed, only if `test` holds.
  Place placeIf(Value test, llvm::function_ref<Place()> find);
  Place either(Value test, Place whenTrue, Place whenFalse);

  // EntryValues.cpp
  /// Follows the last statement. Throws LowerAgain unless the values taken on entry can stay.
  void finish();

  /// What an access may touch behind an argument.
  struct Reach {
    Value base;
    std::optional<int64_t> field;
    std::pair<int64_t, int64_t> bytes = {INT64_MIN, INT64_MAX};
  };

private:
  struct Access {
    Value memref;
    SmallVector<Value> subscripts;
  };
  /// How the subscripts of a place in a pointee lead to its bytes.
  struct Layout {
    SmallVector<Value> sizes, strides;
    int64_t fieldOffset = 0;
  };
  /// Where a place lies past its argument, and what the C calls it.
  struct Address {
    mlir::AffineExpr offset;
    std::string name;
  };

  Place create(Object::Kind kind, StringRef name, QualType type);
  Place storageOf(Place place, const clang::FieldDecl *field);
  void allocate(Object &object, const std::string &path, QualType type, SmallVector<Value> sizes);
  bool collectConstants(Object &object, const std::string &path, QualType type, const Expr *init);
  int64_t scalarCount(QualType type);
  SmallVector<Value> extents(const Place &place, const Level &level);

  Scalar loadScalar(const Place &place);
  void storeScalar(const Place &place, const Scalar &value);
  Access access(const Place &place);
  int64_t offsetOf(const Level &level);
  int64_t fieldOffsetOf(const Place &place);
  Layout layoutOf(const Place &place);
  std::optional<int64_t> fieldNumberOf(const Place &place);
  Value arrayOf(const Place &place);
  Value globalOf(const Place &place, ArrayRef<Value> sizes);

  bool countsElements(const Place &place);
  Place flatten(Place place);
  Place reinterpret(const Place &pointer, QualType pointee);
  Place view(const Object &of, Value offset, QualType element, ArrayRef<Value> rowSizes,
             QualType byteType);
  Place loadPointer(const Place &place);
  void storePointer(const Place &place, Place target);
  PointerVariable &pointerVariable(const Place &place);
  [[noreturn]] void refusePointersInMemory(const Place &place);

  std::string spell(const Place &place, ArrayRef<std::string> subscripts);
  std::optional<Address> invariantAddress(const Place &place);
  void noteEntryRead(const Place &place, const Address &address);
  /// Null if the kernels must load it.
  Value numberOnEntry(const Place &place);
  void checkUnwritten(StringRef pointer);
  Place pointerOnEntry(const Place &place);
  Value addressOnEntry(Value base);
  Value positionOf(const Place &pointer, int64_t unit);
  /// `lhs - rhs` in units of `unit` bytes, or null unless they lie behind different arguments.
  Value distanceOnEntry(const Place &lhs, const Place &rhs, int64_t unit);

  // Tables.cpp
  Place storedPointer(Place place);
  Place rowOfTable(Place place, uint32_t varying);
  Place rowOfTable(Table table, ArrayRef<Value> rows, QualType type);
  Place reinterpretRow(const Place &row, QualType type);
  void addRowDimensions(const Table &table, Layout &layout);
  void addRowSubscripts(const Place &place, llvm::SmallVectorImpl<Value> &subscripts);
  Value addressOfRow(const Place &row);

  // Cursors.cpp
  /// `row` is where the pointer at `place` pointed on entry.
  Place movedRow(const Place &place, Place row);
  /// Whether storing `target` at `place` is a step of a sweep, which this has then lowered.
  bool moveRow(const Place &place, const Place &target);
  void storeMovedRows();
  [[noreturn]] void refuseStoredPointer(StringRef name);

  Place mapArms(const Place &choice, llvm::function_ref<Place(Place)> step);
  RValue loadChoice(const Place &choice);
  void storeChoice(const Place &choice, const RValue &value);
  void checkNoChoice(const Place &pointer);

  // Alignment.cpp
  void trustAlignment(Object &object, QualType pointee);
  void alignArray(const Place &place, mlir::Operation *array);
  void requireMultiple(Value bytes, int64_t of, const llvm::Twine &what);
  Value wholeElements(Value bytes, QualType element, const Object &of);
  SmallVector<Place> bytesOf(const Place &place);
  Value loadBytes(const Place &place);
  void storeBytes(const Place &place, Value value);

  Emitter &b;
  Prologue &prologue;
  Hindsight &hindsight;
  Invariants invariants;
  std::deque<Object> objects;
  llvm::DenseMap<const Expr *, Value> variableSizes;
  /// Field numbers mean something only within one view of an argument.
  llvm::DenseMap<Value, const Object *> numberedViews;
  SmallVector<std::pair<std::string, Reach>> entryReads;
  /// By their arguments.
  llvm::DenseMap<Value, Place> loadedPointers;
  std::deque<Table> tables;
  /// By the arguments that they lie behind.
  llvm::MapVector<Value, Cursors> cursors;
  /// The keys of `Hindsight::rowSubscripts` that have been asked for.
  llvm::StringSet<> metFamilies;
};

} // namespace gpuopt::frontend

#endif
