// Copies an image to shared memory in the order of its array. The last dimensions make a row, whose
// elements lie along the lanes, so that a thread works out its columns once for all its rows.

#include "Slide.h"
#include "gpuopt/Chips/PlanTraits.h"
#include "gpuopt/Dialect/Speculation.h"
#include "gpuopt/Skeleton/ComputedReads.h"

using namespace mlir;

namespace gpuopt::skeleton {
namespace {

/// The most elements of a row that a thread has copies of the code for.
constexpr int64_t maxColumns = 12;

class Filler {
public:
  Filler(Code &code, Formulas &formulas, const Image &image, const Buffer &buffer, Value memory,
         ArrayRef<Chunk> chunks, unsigned outerDepth)
      : code(code), formulas(formulas), image(image), buffer(buffer), memory(memory) {
    for (const Chunk &chunk : chunks.take_front(outerDepth))
      outer.push_back(chunk.first);
    for (ArrayRef<Term> terms : image.dims) {
      Value origin = code.index(0), begin = origin, end = code.index(1);
      for (auto [level, factor] : terms) {
        const Chunk &chunk = chunks[level];
        // A term that falls has its first iteration at the far end.
        origin = code.add(origin,
                          code.mul(code.add(chunk.first, factor < 0 ? chunk.most - 1 : 0), factor));
        if (factor < 0)
          begin = code.mul(code.sub(code.index(chunk.most), chunk.count), -factor);
        end = code.add(end, factor < 0 ? code.index(-factor * (chunk.most - 1))
                                       : code.mul(code.add(chunk.count, -1), factor));
      }
      // Ending the loop over the rows early costs nothing, and saves the tests of a partial tile.
      if (dims.empty() && image.dims.size() > 1 && terms.size() == 1)
        if (auto [level, factor] = terms.front();
            factor == 1 && chunks[level].last && chunks[level].most > 1)
          end = code.min(end, code.sub(code.add(chunks[level].last, 1), origin));
      dims.push_back({origin, begin, end});
    }
  }

  void run(Value thread, int64_t threads) {
    auto fill = [&](bool tests) {
      isTested = tests;
      emitRows(thread, threads);
    };
    if (image.needed.n_basic_set() == 1 && !image.needed.involves_locals())
      code.hurry(isAllNeeded(), [&] { fill(false); }, [&] { fill(true); });
    else
      fill(true);
  }

private:
  /// Of a convex set the corners tell.
  Value isAllNeeded() {
    Value all;
    for (unsigned corner : llvm::seq(1U << dims.size())) {
      Values point = outer;
      for (auto [at, dim] : llvm::enumerate(dims))
        point.push_back(
            code.add(dim.origin, ((corner >> at) & 1) != 0 ? code.add(dim.end, -1) : dim.begin));
      all = code.both(all, formulas.holds(image.needed, point));
    }
    return all;
  }

  void emitRows(Value thread, int64_t threads) {
    moving.clear();
    size_t split = dims.size();
    int64_t columns = 1, rows = 1, lanes = traitsAround(code.getBlock()->getParentOp()).warpSize;
    while (split > 0 && columns < lanes)
      columns *= buffer.extents[--split];
    for (int64_t extent : ArrayRef(buffer.extents).take_front(split))
      rows *= extent;
    int64_t across = threads % lanes == 0 && rows >= threads / lanes ? lanes : threads;
    Value lane = code.rem(thread, code.index(across));
    if (split > 0)
      firstRows = code.mul(dims.front().end, rows / buffer.extents.front());
    for (unsigned dim : llvm::seq<unsigned>(split))
      moving.push_back(outer.size() + dim);

    auto fillRow = [&](Value row, ValueRange) {
      Values place(dims.size());
      Value isRowUsed = decode(row, 0, split, place);
      auto fillColumn = [&](Value column, bool isLast) {
        Value isUsed = code.both(isLast ? code.less(column, code.index(columns)) : nullptr,
                                 decode(column, split, dims.size(), place));
        copy(place, code.both(isUsed, isRowUsed));
      };
      if (columns > maxColumns * across)
        return code.loop(lane, code.index(columns), across, {}, [&](Value column, ValueRange) {
          return fillColumn(column, false), Values();
        });
      for (int64_t first = 0; first < columns; first += across)
        fillColumn(code.add(lane, first), first + across > columns);
      return Values();
    };
    if (rows == 1)
      fillRow(code.index(0), {});
    else
      code.loop(code.div(thread, code.index(across)), firstRows, threads / across, {}, fillRow);
  }

  /// Takes `number` apart into the dimensions `[first, end)`, and says if the chunks reach there.
  Value decode(Value number, size_t first, size_t end, Values &place) {
    Value isUsed;
    for (size_t dim : llvm::reverse(llvm::seq(first, end))) {
      Value extent = code.index(buffer.extents[dim]);
      place[dim] = dim == first ? number : code.rem(number, extent);
      number = code.div(number, extent);
      if (getConstantIntValue(dims[dim].begin) != 0)
        isUsed = code.both(isUsed, code.atMost(dims[dim].begin, place[dim]));
      if (getConstantIntValue(dims[dim].end) != buffer.extents[dim])
        isUsed = code.both(isUsed, code.less(place[dim], dims[dim].end));
    }
    return isUsed;
  }

  void copy(ValueRange place, Value isUsed) {
    Values point = outer;
    Value cell = code.index(0);
    for (auto [dim, local, stride] : llvm::zip_equal(dims, place, buffer.strides)) {
      point.push_back(code.add(dim.origin, local));
      cell = code.add(cell, code.mul(local, stride));
    }
    Values subscripts = formulas.values(image.element, point);
    if (image.computed)
      computeSubscripts(point, subscripts);
    code.when(code.both(isUsed, isTested ? formulas.holds(image.needed, point, moving) : nullptr),
              [&] {
                memref::StoreOp::create(code, memref::LoadOp::create(code, image.array, subscripts),
                                        memory, cell);
              });
  }

  /// Repeats the C's own arithmetic, for an instance that reads the cell.
  void computeSubscripts(ValueRange point, Values &subscripts) {
    Access read(image.computed);
    IRMapping mapping;
    mapping.map(read.statement().getBody()->getArguments(), formulas.values(*image.reader, point));
    std::optional<SmallVector<Operation *>> ops = subscriptOpsOf(read);
    for (Operation *op : *ops)
      code.clone(*op, mapping)->walk(preventTrap);
    for (auto [dim, value] : llvm::zip_equal(read.indirectDims, read.indirect()))
      subscripts[dim] = mapping.lookupOrDefault(value);
  }

  /// The coordinate of the buffer's first cell, and the cells that the chunks reach.
  struct Dim {
    Value origin, begin, end;
  };

  Code &code;
  Formulas &formulas;
  const Image &image;
  const Buffer &buffer;
  Value memory;
  Values outer;
  SmallVector<Dim> dims;
  /// The rows up to the last that is used.
  Value firstRows;
  SmallVector<unsigned> moving;
  /// Whether the buffer may reach beyond what is read of the array.
  bool isTested = true;
};

} // namespace

void emitFill(Code &code, Formulas &formulas, const Image &image, const Buffer &buffer,
              Value memory, ArrayRef<Chunk> chunks, unsigned outerDepth, Value thread,
              int64_t threads) {
  Location outer = code.getLoc();
  code.setLoc(image.loc);
  Filler(code, formulas, image, buffer, memory, chunks, outerDepth).run(thread, threads);
  code.setLoc(outer);
}

} // namespace gpuopt::skeleton
