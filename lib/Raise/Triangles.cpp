// A subscript with the square of one iterator is tried as the start of a row plus a place in it,
// for the few rows and row lengths that its linear part suggests. isl proves that it stays in the
// row.

#include "Triangles.h"

#include "Cleanup.h"
#include "Expansion.h"
#include "gpuopt/Analysis/Access.h"
#include "gpuopt/Analysis/AccessAttributes.h"
#include "gpuopt/Analysis/Arrays.h"
#include "gpuopt/Dialect/PackedOps.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Support/Log.h"

using namespace mlir;

namespace gpuopt::raising {
namespace {

/// How far the row, and the length of row 0, may be from what the subscript shows.
constexpr std::array<int64_t, 5> nearby = {0, -1, 1, -2, 2};

/// An access with the square of an iterator in its only indirect subscript.
struct Use {
  Access access;
  Expansion twice;
  unsigned atom;
  int64_t growth;
};

/// As in `gpuopt.triangle`.
struct Shape {
  int64_t growth;
  Expansion pitch, offset;
};

class Unpacker {
public:
  explicit Unpacker(NestOp nest) : nest(nest) {}

  void run() {
    llvm::MapVector<std::pair<Value, int64_t>, SmallVector<Use, 1>> groups;
    for (const Access &access : accessesIn(nest))
      if (std::optional<Use> use = asUse(access))
        groups[{access.array, access.indirectDims.front()}].push_back(*use);
    if (groups.empty())
      return;
    for (auto [name, value] :
         llvm::zip_equal(nest.getNames().getAsValueRange<StringAttr>(), nest.getParameters()))
      if (Expansion sum = expander.twice(value); sum.terms.size() == 1 &&
                                                 sum.terms[0].coefficient == 2 &&
                                                 sum.terms[0].monomial.size() == 1)
        parameters[sum.terms[0].monomial.front()] = name;
    for (MutableArrayRef<Use> uses : llvm::make_second_range(groups))
      if (!isPointless(uses))
        unpack(uses);
    removeDeadCode(nest);
  }

private:
  std::optional<unsigned> iteratorOf(unsigned atom) const {
    auto argument = dyn_cast<BlockArgument>(expander.atom(atom));
    return argument && isa<StatementOp>(argument.getOwner()->getParentOp())
               ? std::optional(argument.getArgNumber())
               : std::nullopt;
  }

  std::optional<Use> asUse(const Access &access) {
    if (access.indirectDims.size() != 1 || !access.statement() ||
        !access.array.getDefiningOp<ArrayOp>())
      return std::nullopt;
    Expansion twice = expander.twice(access.indirect().front());
    for (const auto &[factors, coefficient] : twice.terms)
      if (factors.size() == 2 && factors[0] == factors[1] && iteratorOf(factors[0]))
        return Use{access, twice, factors[0], coefficient};
    return std::nullopt;
  }

  std::optional<isl::pw_aff> affine(const Expansion &sum, const isl::space &space) const {
    isl::pw_aff total = poly::constant(space, sum.constantTerm());
    for (const auto &[factors, coefficient] : sum.withoutConstant().terms) {
      std::optional<unsigned> iterator = iteratorOf(factors.front());
      if (factors.size() > 1 || !(iterator || parameters.contains(factors.front())))
        return std::nullopt;
      isl::pw_aff atom = iterator ? poly::dimension(space, *iterator)
                                  : poly::parameter(space, parameters.at(factors.front()));
      total = total.add(atom.scale(coefficient));
    }
    return total;
  }

  /// The row, and the place in it.
  std::optional<std::array<isl::pw_aff, 2>> locate(const Use &use, const Shape &shape) const {
    isl::set where = domainOf(use.access.owner()).intersect(use.access.subscripts().domain());
    isl::space space = where.space();
    for (int64_t shift : nearby) {
      Expansion row = Expansion({use.atom}, 1) + shift;
      Expansion start = Expansion()
                            .plus(product(row, row + 1), shape.growth)
                            .plus(product(shape.pitch, row) + shape.offset, 2);
      std::optional<Expansion> rest = quotient(use.twice - start, 2);
      std::optional<isl::pw_aff> place = rest ? affine(*rest, space) : std::nullopt;
      std::optional<isl::pw_aff> length = affine(shape.pitch.plus(row + 1, shape.growth), space);
      if (place && length &&
          where.is_subset(
              place->ge_set(poly::constant(space, 0)).intersect(place->lt_set(*length))))
        return std::array{*affine(row, space), *place};
    }
    return std::nullopt;
  }

  SmallVector<Shape> shapesFor(const Use &use) const {
    auto isOnHost = [&](unsigned atom) {
      return !nest->isAncestor(expander.atom(atom).getParentBlock()->getParentOp());
    };
    Expansion offset;
    for (const auto &[factors, coefficient] : use.twice.terms)
      if (llvm::all_of(factors, isOnHost) &&
          (factors.size() > 1 || (factors.size() == 1 && !parameters.contains(factors[0]))))
        offset = offset + Expansion(factors, coefficient);
    auto pitch = quotient(coefficientOf(use.twice, use.atom, 1).withoutConstant(), 2);
    std::optional<Expansion> first = quotient(offset, 2);
    if (!pitch || !first || llvm::any_of(pitch->terms, [&](const auto &term) {
          return !llvm::all_of(term.monomial, isOnHost);
        }))
      return {};
    SmallVector<Shape> shapes;
    for (int64_t rows : nearby)
      shapes.push_back({use.growth, *pitch + rows * std::abs(use.growth), *first});
    // With a constant size, the subscript shows the length of row 0 as a number.
    int64_t shown = (coefficientOf(use.twice, use.atom, 1).constantTerm() - use.growth) / 2;
    for (int64_t rows : nearby)
      shapes.push_back({use.growth, *pitch + (shown + rows * std::abs(use.growth)), *first});
    return shapes;
  }

  /// Whether each statement also touches the array in another way, which might overlap anywhere.
  bool isPointless(ArrayRef<Use> uses) {
    return llvm::all_of(uses, [&](const Use &use) {
      return llvm::any_of(accessesIn(use.access.owner()), [&](const Access &other) {
        return mayOverlap(other.array, use.access.array) && !asUse(other);
      });
    });
  }

  void unpack(MutableArrayRef<Use> uses) {
    for (const Shape &shape : shapesFor(uses.front())) {
      SmallVector<std::array<isl::pw_aff, 2>, 1> places;
      if (!llvm::all_of(uses, [&](const Use &use) {
            auto place = locate(use, shape);
            if (place)
              places.push_back(*place);
            return place.has_value();
          }))
        continue;
      Value view = addView(uses.front().access, shape);
      for (auto [use, place] : llvm::zip_equal(uses, places))
        redirect(use.access, view, place);
      return;
    }
  }

  Value addView(const Access &access, const Shape &shape) const {
    ImplicitLocOpBuilder b(access.op->getLoc(), nest);
    logDecision(b.getLoc(), "'{0}' is a packed triangle", arrayName(access.array));
    auto type = cast<MemRefType>(access.array.getType());
    Value pitch = expander.emit(b, shape.pitch, b.getIndexType());
    return TriangleOp::create(
        b, type.clone(SmallVector<int64_t>(type.getRank() + 1, ShapedType::kDynamic)), access.array,
        access.indirectDims.front(), shape.growth, pitch,
        expander.emit(b, shape.offset, b.getIndexType()));
  }

  static void redirect(Access &access, Value view, const std::array<isl::pw_aff, 2> &place) {
    isl::pw_multi_aff old = access.subscripts();
    SmallVector<isl::pw_aff> subscripts = poly::results(old);
    int64_t dim = access.indirectDims.front();
    subscripts[dim] = place[1];
    subscripts.insert(subscripts.begin() + dim, place[0]);
    access.redirect(view,
                    poly::tuple(old.space().domain(), subscripts).intersect_domain(old.domain()));
    access.op->eraseOperand(access.op->getNumOperands() - 1);
    setIndirectDims(access.op, {});
  }

  NestOp nest;
  Expander expander;
  DenseMap<unsigned, StringRef> parameters;
};

} // namespace

void unpackTriangles(NestOp nest) { Unpacker(nest).run(); }

} // namespace gpuopt::raising
