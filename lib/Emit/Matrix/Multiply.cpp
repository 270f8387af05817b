#include "Matrix/Multiply.h"

#include "gpuopt/Dialect/Builders.h"
#include "gpuopt/Dialect/MatrixOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace gpuopt::matrix {
namespace {

constexpr int64_t wordBytes = 4;

/// The first row or column of the thread's group.
Index originOf(Site &site, Axis side) {
  const TileDistribution &tile = site.product.distribution;
  Index group = site.thread / tile.instruction->lanes();
  return (side == Axis::row ? group / tile.groups[1] : group % tile.groups[1]) *
         (tile.fragments(side) * tile.instruction->extent(side));
}

/// How many values a thread reads of a factor in one step.
int64_t registersOf(const TileProduct &product, const Slab &slab) {
  int64_t elements = countOf(product.instruction().factor(slab.side).registers) *
                     product.distribution.fragments(slab.side);
  return isReadInWords(product.instruction(), slab) ? elements * byteSize(slab.element) / wordBytes
                                                    : elements;
}

/// Reads a thread's registers of one factor, for all its fragments and the instruction's depth.
class FragmentReader {
public:
  FragmentReader(Site &site, const Slab &slab, Index place, Index firstTerm)
      : site(site), slab(slab), instruction(site.product.instruction()),
        registers(instruction.factor(slab.side).registers), place(place), firstTerm(firstTerm) {
    registers.push_back(
        {slab.side, site.product.distribution.fragments(slab.side), instruction.extent(slab.side)});
  }

  /// Elements of less than four bytes may come packed in an i32.
  Values read() { return isReadInWords(instruction, slab) ? readWords() : readElements(); }

private:
  Index cellAt(Index side, Index sum) const {
    side = side + originOf(site, slab.side);
    sum = sum + firstTerm;
    Index along = slab.linesFollowSum ? sum : side;
    Index cell = site.cellOf(slab, place, slab.linesFollowSum ? side : sum, along);
    return site.product.isAsynchronous() ? cell + (along % (pieceBytes / byteSize(slab.element)))
                                         : cell;
  }

  Values readElements() {
    const Digits &lanes = instruction.factor(slab.side).lanes;
    Index side = site.positionOf(lanes, slab.side, site.thread);
    Index sum = site.positionOf(lanes, Axis::sum, site.thread);
    return llvm::map_to_vector<6>(llvm::seq(countOf(registers)), [&](int64_t number) -> Value {
      Index cell = cellAt(side + positionOf(registers, slab.side, number),
                          sum + positionOf(registers, Axis::sum, number));
      return memref::LoadOp::create(site.builder, site.bufferOf(slab), cell.value);
    });
  }

  /// Each word of a lane is its share of 8 lines by 16 bytes, and eight lanes name those lines.
  Values readWords() {
    int64_t perWord = wordBytes / byteSize(slab.element), count = countOf(registers) / perWord;
    int64_t together = std::min<int64_t>(4, count & -count);
    Values words;
    for (int64_t first = 0; first < count; first += together) {
      auto positionAlong = [&](Axis axis) {
        auto of = [&](int64_t word) {
          return positionOf(registers, axis, (first + word) * perWord);
        };
        Index position = site.constant(of(0));
        for (int64_t bit = 1; bit < together; bit *= 2)
          position = position + (site.thread / (8 * bit) % 2 * (of(bit) - of(0)));
        return (axis == Axis::sum) == slab.linesFollowSum ? position : position + (site.thread % 8);
      };
      Index cell = cellAt(positionAlong(slab.side), positionAlong(Axis::sum));
      auto read = ReadFragmentsOp::create(
          site.builder, SmallVector<Type>(together, site.builder.getI32Type()), site.bufferOf(slab),
          (cell * byteSize(slab.element)).value, !slab.linesFollowSum);
      for (Value word : read.getWords())
        words.push_back(perWord == 1 ? arith::BitcastOp::create(site.builder, slab.element, word)
                                     : word);
    }
    return words;
  }

  Site &site;
  const Slab &slab;
  const Instruction &instruction;
  Digits registers;
  Index place, firstTerm;
};

/// The vector of each fragment, from the registers of them all.
Values packFragments(Site &site, Axis side, ValueRange registers) {
  const Instruction &instruction = site.product.instruction();
  auto type = VectorType::get(countOf(instruction.factor(side).registers),
                              typeOf(instruction.element, site.builder.getContext()));
  int64_t count = site.product.distribution.fragments(side), length = std::ssize(registers) / count;
  return llvm::map_to_vector<6>(llvm::seq(count), [&](int64_t at) {
    Value all = vector::FromElementsOp::create(site.builder,
                                               VectorType::get(length, registers[0].getType()),
                                               registers.slice(at * length, length));
    return site.builder.createOrFold<vector::BitCastOp>(type, all);
  });
}

template <typename Function>
Values mapped(ValueRange values, Function function) {
  return llvm::map_to_vector<6>(values, [&](Value value) -> Value { return function(value); });
}

/// One instruction's depth of one term.
class Step {
public:
  Step(Site &site, const ProductTerm &term)
      : site(site), builder(site.builder), instruction(site.product.instruction()), term(term) {}

  void multiply(ArrayRef<Slab> slabs, const Values &left, const Values &right,
                MutableArrayRef<Value> sums) {
    bool negates = term.isSubtracted && !slabs[0].isNegated;
    if (!site.product.sum.isComplex())
      return add(prepare(left, 0, false), prepare(right, 1, negates), sums);
    auto real = [&](Value value) { return complex::ReOp::create(builder, value); };
    auto imaginary = [&](Value value) { return complex::ImOp::create(builder, value); };
    bool isLeftComplex = term.factors[0].isComplex(), isRightComplex = term.factors[1].isComplex();
    MutableArrayRef<Value> reals = sums.take_front(sums.size() / 2);
    MutableArrayRef<Value> imaginaries = sums.drop_front(reals.size());
    Operand a = prepare(isLeftComplex ? mapped(left, real) : left, 0, false);
    Operand b = isLeftComplex ? prepare(mapped(left, imaginary), 0, false) : Operand();
    Operand c = prepare(isRightComplex ? mapped(right, real) : right, 1, negates);
    add(a, c, reals);
    if (isRightComplex)
      add(a, prepare(mapped(right, imaginary), 1, negates), imaginaries);
    if (isLeftComplex && isRightComplex)
      add(b, prepare(mapped(right, imaginary), 1, !negates), reals);
    if (isLeftComplex)
      add(b, c, imaginaries);
  }

private:
  /// A factor's registers, and if it is split what rounding has taken from each.
  struct Operand {
    Values high, low;
  };

  Operand prepare(Values values, size_t side, bool negates) {
    Type wide = accumulatorOf(instruction.element, builder.getContext());
    if (instruction.issue == Issue::plain || instruction.element == Element::f32)
      values = mapped(values, [&](Value value) {
        return convertScalarToDtype(builder, builder.getLoc(), value, wide,
                                    term.factors[side].isUnsigned);
      });
    if (negates)
      values = mapped(values, [&](Value value) { return arith::NegFOp::create(builder, value); });
    if (instruction.element != Element::tf32)
      return {values, {}};
    if (!site.product.isSplit())
      return {mapped(values, [&](Value value) { return roundToTF32(builder, value); }), {}};
    // A NaN that this rounding loses stays in the low part.
    Values high = mapped(values, [&](Value value) {
      Value bits = arith::BitcastOp::create(builder, builder.getI32Type(), value);
      bits =
          arith::AddIOp::create(builder, bits, arith::ConstantIntOp::create(builder, 0x1000, 32));
      bits =
          arith::AndIOp::create(builder, bits, arith::ConstantIntOp::create(builder, -0x2000, 32));
      return arith::BitcastOp::create(builder, wide, bits);
    });
    for (auto [value, rounded] : llvm::zip_equal(values, high))
      value = arith::SubFOp::create(builder, value, rounded);
    return {high, values};
  }

  void add(const Operand &left, const Operand &right, MutableArrayRef<Value> sums) {
    if (instruction.issue == Issue::plain)
      return addPlainly(left.high, right.high, sums);
    if (!left.low.empty()) {
      issue(left.low, right.high, sums);
      issue(left.high, right.low, sums);
    }
    issue(left.high, right.high, sums);
  }

  void issue(ValueRange left, ValueRange right, MutableArrayRef<Value> sums) {
    Values columns = packFragments(site, Axis::column, right);
    int64_t count = countOf(instruction.accumulator.registers);
    std::string name = nameOf(instruction);
    for (Value rows : packFragments(site, Axis::row, left)) {
      for (Value column : columns) {
        ArrayRef<Value> own = sums.take_front(count);
        auto op = MmaOp::create(builder, ValueRange(own).getTypes(), name, rows, column, own,
                                term.factors[0].isUnsigned, term.factors[1].isUnsigned);
        llvm::copy(op.getResults(), sums.begin());
        sums = sums.drop_front(count);
      }
    }
  }

  /// A fragment has two rows of two columns.
  void addPlainly(ValueRange left, ValueRange right, MutableArrayRef<Value> sums) {
    for (auto [at, sum] : llvm::enumerate(sums)) {
      size_t fragment = at / 4, across = right.size() / 2;
      Value a = left[(fragment / across * 2) + (at / 2 % 2)];
      Value b = right[(fragment % across * 2) + (at % 2)];
      if (a.getType().isInteger())
        sum = arith::AddIOp::create(builder, arith::MulIOp::create(builder, a, b), sum);
      else
        sum = math::FmaOp::create(builder, a, b, sum);
    }
  }

  Site &site;
  ImplicitLocOpBuilder &builder;
  const Instruction &instruction;
  const ProductTerm &term;
};

/// Where an asynchronous product finds the part of a slab that starts at `side` and `sum`.
Index offsetOf(const Slab &slab, Index place, Index side, int64_t sum) {
  int64_t bytes = byteSize(slab.element), panel = slab.lineCount() * lineBytes;
  Index start = placeOf(slab, place) * slab.bytes();
  if (slab.linesFollowSum)
    return start + (side * lineBytes) +
           ((sum * bytes / lineBytes * panel) + (sum * bytes % lineBytes));
  return start + (side / (lineBytes / bytes) * panel) + (sum * lineBytes);
}

bool isReadByLanes(const Slab &slab) { return !slab.linesFollowSum && byteSize(slab.element) != 2; }

/// A thread's elements of a factor that stays in registers, with 0 for the terms that do not exist.
Values readAllHeld(Site &site, const Slab &slab) {
  Fragment map = site.product.distribution.accumulators();
  auto values = llvm::map_to_vector<6>(llvm::seq(countOf(map.registers)), [&](int64_t number) {
    return readHeld(site, slab, site.constant(number));
  });
  // All rows that have any terms have the same.
  isl::set valid = site.hide(site.validFor(slab), Axis::row);
  isl::set box = site.boxOf(Axis::sum, slab.depth);
  isl::set whole = site.hide(box.subtract(valid), Axis::sum).complement().coalesce();
  if (site.scope.known.is_subset(whole))
    return values;
  auto clip = [&] {
    Values clipped;
    Value zero = createZero(site.builder, site.builder.getLoc(), values.front().getType());
    for (auto [number, value] : llvm::enumerate(values)) {
      Scope scope = site.scope.assuming(box);
      site.bind(scope, Axis::sum,
                site.positionOf(map.lanes, Axis::column, site.thread) +
                    positionOf(map.registers, Axis::column, static_cast<int64_t>(number)),
                site.constant(0));
      clipped.push_back(
          arith::SelectOp::create(site.builder, site.test(valid, scope), value, zero));
    }
    return clipped;
  };
  return site.choose(site.test(whole, site.scope), values, [&] { return values; }, clip);
}

/// The left fragments of the step that starts at the term `first`, from those elements.
Values pickFragments(Site &site, const Slab &slab, const Values &held, int64_t first) {
  const TileDistribution &tile = site.product.distribution;
  Digits have = tile.accumulators().registers, wanted = tile.instruction->left.registers;
  wanted.push_back({Axis::row, tile.fragments(Axis::row), tile.instruction->extent(Axis::row)});
  auto picked = llvm::map_to_vector(llvm::seq(countOf(wanted)), [&](int64_t number) {
    auto numbers = llvm::seq(countOf(have));
    auto found = llvm::find_if(numbers, [&](int64_t own) {
      return positionOf(have, Axis::row, own) == positionOf(wanted, Axis::row, number) &&
             positionOf(have, Axis::column, own) == first + positionOf(wanted, Axis::sum, number);
    });
    assert(found != numbers.end() && "the lanes of the two maps agree, so the thread has it");
    return asStaged(site.builder, slab, held[*found]);
  });
  return packFragments(site, Axis::row, picked);
}

/// Starts the products of the terms from `first` to `end` as one group.
void startGroup(Site &site, Index place, int64_t first, int64_t end, MutableArrayRef<Value> sums,
                const Values &held = {}) {
  const TileProduct &product = site.product;
  const Instruction &instruction = product.instruction();
  int64_t rows = product.distribution.fragments(Axis::row), count = std::ssize(sums) / rows;
  // All reads of fragments go before the first product, which fences the registers.
  SmallVector<Values> fragments;
  for (int64_t sum = first; sum < end; sum += instruction.extent(Axis::sum))
    for (const Slab &slab : product.slabs)
      if (slab.side == Axis::row)
        fragments.push_back(
            slab.stages == 0 ? pickFragments(site, slab, held, sum)
            : isReadByLanes(slab)
                ? packFragments(site, Axis::row,
                                FragmentReader(site, slab, place, site.constant(sum)).read())
                : Values());

  SmallVector<StartMmaOp> started;
  auto panelOf = [](const Slab &slab) { return slab.linesFollowSum ? 0 : slab.depth * lineBytes; };
  for (auto [at, own] : llvm::enumerate(fragments)) {
    size_t terms = product.sum.terms.size();
    const Slab &left = product.slabs[at % terms * 2], &right = product.slabs[(at % terms * 2) + 1];
    int64_t sum = first + (static_cast<int64_t>(at / terms) * instruction.extent(Axis::sum));
    for (int64_t fragment : llvm::seq(rows)) {
      Index row = originOf(site, Axis::row) + (fragment * instruction.extent(Axis::row));
      Value leftOffset = own.empty() ? offsetOf(left, place, row, sum).value : nullptr;
      Value rightOffset = offsetOf(right, place, originOf(site, Axis::column), sum).value;
      MutableArrayRef<Value> mine = sums.slice(fragment * count, count);
      started.push_back(StartMmaOp::create(
          site.builder, ValueRange(mine).getTypes(), nameOf(instruction),
          own.empty() ? site.bufferOf(left) : own[fragment], leftOffset, site.bufferOf(right),
          rightOffset, mine, ArrayRef({own.empty() ? panelOf(left) : 0, panelOf(right)}),
          started.empty(), false, left.factor.isUnsigned, right.factor.isUnsigned));
      llvm::copy(started.back().getResults(), mine.begin());
    }
  }
  started.back().setLast(true);
}

} // namespace

int64_t stepsOf(const TileProduct &product) {
  return product.slabs[0].depth / product.instruction().extent(Axis::sum);
}

Values readFragments(Site &site, Index place, Index step) {
  Values all;
  for (const Slab &slab : site.product.slabs)
    all.append(
        FragmentReader(site, slab, place, step * site.product.instruction().extent(Axis::sum))
            .read());
  return all;
}

void multiplyFragments(Site &site, ValueRange fragments, MutableArrayRef<Value> sums) {
  for (auto [at, term] : llvm::enumerate(site.product.sum.terms)) {
    std::array<Values, 2> sides;
    ArrayRef<Slab> slabs = ArrayRef(site.product.slabs).slice(2 * at, 2);
    for (auto [slab, side] : llvm::zip_equal(slabs, sides)) {
      side = fragments.take_front(registersOf(site.product, slab));
      fragments = fragments.drop_front(side.size());
    }
    Step(site, term).multiply(slabs, sides[0], sides[1], sums);
  }
}

Values multiplyAtOnce(Site &site, Index place, ValueRange before, function_ref<void()> meanwhile) {
  Values sums(before);
  const Slab &left = site.product.slabs.front();
  startGroup(site, place, 0, left.depth, sums,
             left.stages == 0 ? readAllHeld(site, left) : Values());
  meanwhile();
  return AwaitMmaOp::create(site.builder, ValueRange(sums).getTypes(), 0, sums).getResults();
}

Values startProducts(Site &site, Index place, Values sums, function_ref<void()> meanwhile) {
  auto awaitEarlier = [&] {
    sums = AwaitMmaOp::create(site.builder, ValueRange(sums).getTypes(), 1, sums).getResults();
  };
  // Fragments in registers need two groups, so that one can be read while the other is in use.
  int64_t depth = site.product.slabs[0].depth;
  int64_t middle = llvm::any_of(site.product.slabs, isReadByLanes) ? depth / 2 : depth;
  startGroup(site, place, 0, middle, sums);
  awaitEarlier();
  meanwhile();
  if (middle != depth) {
    startGroup(site, place, middle, depth, sums);
    awaitEarlier();
  }
  return sums;
}

} // namespace gpuopt::matrix
