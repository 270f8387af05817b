// Adds versions of a launch that fetch arrays from textures: by row and column, with the hardware's
// interpolation where that is allowed, or from linear memory.

#include "Interpolation.h"

#include "gpuopt/Chips/PlanTraits.h"
#include "gpuopt/Dialect/TextureOps.h"
#include "gpuopt/Support/Log.h"
#include "mlir/IR/Iterators.h"

namespace gpuopt {
#define GEN_PASS_DEF_PLACETEXTURES
#include "gpuopt/Kernel/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::kernel;

namespace {

/// What every GPU asks of a pitch at the least.
constexpr int64_t pitchAlignment = 32;

Location originOf(ArrayOp array) { return array.getPlacementOrigin().value_or(array.getLoc()); }
ArrayOp arrayOf(memref::LoadOp load) { return load.getMemRef().getDefiningOp<ArrayOp>(); }
Type texelOf(ArrayOp array) { return array.getType().getElementType(); }

bool hasRows(ArrayOp array) {
  return array.getStrides().size() == 2 &&
         getConstantIntValue(array.getStrides()[1]) == byteSize(texelOf(array)) &&
         getConstantIntValue(array.getStrides()[0]).value_or(0) % pitchAlignment == 0;
}

/// Why an array cannot be read through a texture, or nothing.
StringRef obstacleTo(ArrayOp array) {
  if (!isTexel(texelOf(array)))
    return "a texture holds only integers, floats and doubles";
  if (array->hasAttr(attr::align))
    return "its elements may be misaligned";
  if (!isa<BlockArgument>(array.getBase()))
    return "it is not reached through a parameter";
  for (Operation *view : array.getBase().getUsers())
    if (isa<ArrayOp>(view) && !llvm::all_of(view->getUsers(), llvm::IsaPred<memref::LoadOp>))
      return "kernels write to the memory that it is part of";
  return {};
}

SmallVector<memref::LoadOp> textureLoads(gpu::LaunchOp launch) {
  return llvm::filter_to_vector(collect<memref::LoadOp>(launch), [](memref::LoadOp load) {
    return arrayOf(load) && arrayOf(load).getPlacement() == Placement::texture;
  });
}

SmallVector<Interpolation> interpolationsIn(gpu::LaunchOp launch) {
  SmallVector<Interpolation> all;
  launch.walk([&](Operation *op) {
    if (std::optional<Interpolation> found = Interpolation::match(op))
      all.push_back(*found);
  });
  return all;
}

/// Makes a version of a launch that fetches. Repeated textures and requirements merge later.
class Rewriter {
public:
  Rewriter(gpu::LaunchOp original, StringRef name)
      : launch(addVersion(original, name, mapping)), host(launch.getLoc(), launch) {}

  void interpolate() {
    for (Interpolation &found : interpolationsIn(launch))
      filter(found);
    // The loads that only the interpolations used must not ask for textures of their own.
    launch.getBody().walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
      if (isOpTriviallyDead(op))
        op->erase();
    });
  }

  void fetchAll(bool useRows) {
    for (memref::LoadOp load : textureLoads(launch)) {
      ImplicitLocOpBuilder builder(load.getLoc(), load);
      ArrayOp array = arrayOf(load);
      TextureOp texture;
      SmallVector<Value, 2> coordinates;
      if (useRows && hasRows(array)) {
        texture = request(array, {array.getSizes()[1], array.getStrides()[0]});
        llvm::append_range(coordinates, llvm::reverse(load.getIndices()));
      } else {
        texture = request(array, {});
        Value texels = count(builder, array, load.getIndices(), index(byteSize(texelOf(array))));
        coordinates.push_back(builder.createOrFold<arith::AddIOp>(texels, texture.getOrigin()));
      }
      for (Value &coordinate : coordinates)
        coordinate = arith::IndexCastOp::create(builder, builder.getI32Type(), coordinate);
      load.replaceAllUsesWith(
          FetchOp::create(builder, load.getType(), texture.getHandle(), coordinates).getValue());
      load.erase();
    }
  }

private:
  Value index(int64_t value) { return arith::ConstantIndexOp::create(host, value); }

  TextureOp request(ArrayOp array, ValueRange shape, bool filtered = false, bool clamped = false) {
    auto texture = TextureOp::create(host, host.getI64Type(), host.getIndexType(), texelOf(array),
                                     array.getBase(), array.getOffset(), shape, filtered, clamped);
    Value none = arith::ConstantIntOp::create(host, 0, 64);
    requireThat(arith::CmpIPredicate::ne, texture.getHandle(), none, "the array fits a texture");
    return texture;
  }

  void requireThat(arith::CmpIPredicate predicate, Value lhs, Value rhs, StringRef what) {
    require(launch, host.createOrFold<arith::CmpIOp>(predicate, lhs, rhs), what);
  }

  /// How many positive `unit`s of bytes the leading subscripts `indices` step over.
  Value count(ImplicitLocOpBuilder &builder, ArrayOp array, ValueRange indices, Value unit) {
    Value sum = index(0);
    for (auto [subscript, stride] : llvm::zip(indices, array.getStrides())) {
      Value units = index(1);
      if (stride != unit) {
        Value divisor = host.createOrFold<arith::MaxSIOp>(unit, units);
        requireThat(arith::CmpIPredicate::eq, host.createOrFold<arith::RemSIOp>(stride, divisor),
                    index(0), "the strides are whole texels and rows");
        units = host.createOrFold<arith::DivSIOp>(stride, divisor);
      }
      sum = builder.createOrFold<arith::AddIOp>(
          builder.createOrFold<arith::MulIOp>(subscript, units), sum);
    }
    return sum;
  }

  /// The C interpolates towards 0 past the ends of a row, where a texture repeats the last texel.
  Value fadeAtEnds(ImplicitLocOpBuilder &builder, Value value, Value x, Value width) {
    auto real = [&](float number) -> Value {
      return arith::ConstantOp::create(builder, builder.getF32FloatAttr(number));
    };
    Value end = builder.createOrFold<arith::IndexCastOp>(builder.getI32Type(), width);
    end = builder.createOrFold<arith::SIToFPOp>(builder.getF32Type(), end);
    end = builder.createOrFold<arith::AddFOp>(end, real(0.5F));
    Value margin = arith::MinNumFOp::create(builder, arith::AddFOp::create(builder, x, real(0.5F)),
                                            arith::SubFOp::create(builder, end, x));
    Value faded =
        arith::MulFOp::create(builder, value, arith::MinNumFOp::create(builder, margin, real(1)));
    // A weight of 0 would not hide an infinity.
    Value isInside = arith::CmpFOp::create(builder, arith::CmpFPredicate::OGT, margin, real(0));
    return arith::SelectOp::create(builder, isInside, faded, real(0));
  }

  void filter(Interpolation &found) {
    ImplicitLocOpBuilder builder(found.load.getLoc(), found.op);
    ArrayOp array = arrayOf(found.load);
    Value row = index(0);
    Value pitch = row;
    Value width = row;
    if (found.row) {
      row = LinearForm::of(found.row).emit(builder);
      pitch =
          LinearForm().plus(LinearForm::of(found.rowLength), byteSize(texelOf(array))).emit(host);
    } else if (array.getStrides().size() > 1) {
      pitch = array.getStrides().drop_back().back();
      width = array.getSizes().back();
      row = count(builder, array, found.load.getIndices().drop_back(), pitch);
    }
    if (found.width)
      width = found.width->emit(host);
    // To the runtime, 0 would stand for a missing pitch or width.
    if (found.row || array.getStrides().size() > 1)
      requireThat(arith::CmpIPredicate::sgt, pitch, index(0), "the rows go upwards");
    if (found.width)
      requireThat(arith::CmpIPredicate::sgt, width, index(0), "the rows are not empty");
    TextureOp texture = request(array, {width, pitch}, /*filtered=*/true, found.width.has_value());

    Type real = builder.getF32Type();
    Value y = builder.createOrFold<arith::IndexCastOp>(builder.getI32Type(), row);
    y = builder.createOrFold<arith::SIToFPOp>(real, y);
    y = builder.createOrFold<arith::AddFOp>(
        y, arith::ConstantOp::create(builder, builder.getF32FloatAttr(0.5F)));
    Value x = found.emitCoordinate(builder);
    Value value = FetchOp::create(builder, real, texture.getHandle(), ValueRange{x, y});
    if (found.width)
      value = fadeAtEnds(builder, value, x, width);
    if (Type type = found.op->getResult(0).getType(); type != real)
      value = arith::ExtFOp::create(builder, type, value);
    found.op->getResult(0).replaceAllUsesWith(value);
  }

  IRMapping mapping;
  gpu::LaunchOp launch;
  ImplicitLocOpBuilder host;
};

/// A struct's fields and an array's specialized copies share their command, and one use will do.
LogicalResult checkFilters(ArrayRef<ArrayOp> arrays, ArrayRef<gpu::LaunchOp> launches) {
  DenseSet<Location> used;
  for (gpu::LaunchOp launch : launches)
    for (const Interpolation &found : interpolationsIn(launch))
      used.insert(originOf(arrayOf(found.load)));
  for (ArrayOp array : arrays) {
    if (!array->hasAttr(attr::linearFilter) || used.contains(originOf(array)))
      continue;
    InFlightDiagnostic error = emitError(originOf(array))
                               << "'" << array.getName() << "' cannot have a linear filter: ";
    if (!canFilter(array))
      return error << "the hardware interpolates only floats that lie side by side; leave the "
                      "filter out";
    return error << "no kernel interpolates between its elements; write a[i] + w * (a[i + 1] - "
                    "a[i]) or (1 - w) * a[i] + w * a[i + 1] with w = t - floorf(t), and make no "
                    "other copy of the array, or leave the filter out";
  }
  return success();
}

struct PlaceTextures : gpuopt::impl::PlaceTexturesBase<PlaceTextures> {
  using Base::Base;

  void runOnOperation() override {
    auto placed = [&] {
      return llvm::filter_to_vector(collect<ArrayOp>(getOperation()), [](ArrayOp array) {
        return array.getPlacement() == Placement::texture;
      });
    };
    if (placed().empty())
      return;
    exposeSubscripts(getOperation());
    auto launches = llvm::filter_to_vector(collect<gpu::LaunchOp>(getOperation()), hasFallback);
    if (failed(checkFilters(placed(), launches)))
      return signalPassFailure();
    dropImpossible(placed());
    for (gpu::LaunchOp launch : launches)
      addVersions(launch);
    cleanUp(getOperation());
  }

  void dropImpossible(ArrayRef<ArrayOp> arrays) {
    bool hasTextures = traitsAround(getOperation()).textures;
    auto names = llvm::map_to_vector(targetsAround(getOperation()),
                                     [](TargetAttr target) { return target.getName().getValue(); });
    DenseSet<std::pair<Location, StringRef>> reported;
    for (ArrayOp array : arrays) {
      StringRef obstacle = obstacleTo(array);
      if (!obstacle.empty() || !hasTextures)
        array.removePlacementAttr();
      if (!reported.insert({originOf(array), array.getName()}).second)
        continue;
      if (!obstacle.empty())
        emitRemark(originOf(array))
            << "'" << array.getName() << "' is read from global memory, because " << obstacle;
      else if (!hasTextures)
        emitRemark(originOf(array)) << "'" << array.getName() << "' is read by read-only loads on "
                                    << llvm::join(names, ", ") << ", where gpuopt uses no textures";
    }
  }

  static void addVersions(gpu::LaunchOp launch) {
    SmallVector<memref::LoadOp> loads = textureLoads(launch);
    if (loads.empty())
      return;
    logDecision(launch.getLoc(), "{0} reads go through textures", loads.size());
    if (llvm::any_of(llvm::map_range(loads, arrayOf), hasRows) ||
        !interpolationsIn(launch).empty()) {
      Rewriter rows(launch, "texture_2d");
      rows.interpolate();
      rows.fetchAll(/*useRows=*/true);
    }
    Rewriter(launch, "texture").fetchAll(/*useRows=*/false);
  }
};

} // namespace
