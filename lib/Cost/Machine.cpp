#include "gpuopt/Cost/Machine.h"

#include "BlockPlan.h"
#include "Storage.h"
#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Dialect/TextureOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <random>

using namespace mlir;

namespace gpuopt::cost {
namespace {

/// Work is counted in ops of one thread.
constexpr double opWork = 48, accessWork = 8, storageWork = 16;
/// A `while` loop cannot be sampled, so it runs this many times as long as another. Without
/// a limit on the work, nested ones must stay short.
constexpr int64_t whileAllowance = 256, unlimitedWhileAllowance = 8;

using Mask = SmallVector<uint8_t, 0>;

int64_t partsOf(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : isa<ComplexType>(type) ? 2 : 1;
}

class Machine {
public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a report must be repeatable.
  Machine(const Dataflow &dataflow, const Sample &sample, const Sampling &sampling,
          Observer &observer)
      : dataflow(dataflow), sample(sample), sampling(sampling), observer(observer) {}

  Coverage runHost() {
    func::FuncOp host = dataflow.host();
    for (auto [argument, given] : llvm::zip(host.getArguments(), sample.arguments))
      if (given.value)
        assign(argument, given.value);
    run(host.front(), Mask(1, 1));
    return coverage;
  }

private:
  /// A word for each part of the value and, faster, each thread. It is 0 until it is computed.
  MutableArrayRef<Word> of(Value value) {
    std::vector<Word> &words = values[value];
    if (words.empty())
      words.resize(partsOf(value.getType()) * threads);
    return words;
  }
  MutableArrayRef<Word> of(Value value, int64_t part) {
    return of(value).slice(part * threads, threads);
  }

  void assign(Value value, Attribute constant) {
    auto parts = dyn_cast<ArrayAttr>(constant);
    auto elements = dyn_cast<DenseElementsAttr>(constant);
    for (int64_t part : llvm::seq(partsOf(value.getType())))
      llvm::fill(of(value, part), fromAttribute(parts      ? parts[part]
                                                : elements ? elements.getValues<Attribute>()[part]
                                                           : constant));
  }

  void move(ValueRange from, ValueRange to, const Mask &mask) {
    for (auto [source, destination] : llvm::zip(from, to)) {
      if (!dataflow.isNeeded(destination))
        continue;
      ArrayRef<Word> words = of(source);
      MutableArrayRef<Word> into = of(destination);
      for (size_t first = 0; first < into.size(); first += threads)
        for (size_t thread = 0; thread < threads; ++thread)
          into[first + thread] = mask[thread] ? words[first + thread] : into[first + thread];
      work += opWork + into.size();
    }
  }

  Mask where(const Mask &mask, Value condition, bool holds) {
    Mask narrower = mask;
    for (auto [isActive, word] : llvm::zip(narrower, of(condition)))
      isActive &= (word != 0) == holds;
    return narrower;
  }

  void lower(Coverage to) { coverage = std::max(coverage, to); }

  /// Visits at most `most` of the numbers below `count`, with `weight` raised for each.
  void spread(int64_t count, int64_t most, function_ref<void(int64_t)> visit) {
    int64_t visits = std::min(count, most);
    bool isAtStart = visits == count || (sampling.staysAtStart && inKernel);
    if (visits < count)
      lower(Coverage::sampled);
    double outerWeight = weight, outerLimit = limit;
    for (int64_t at = 0; at < visits && coverage != Coverage::abandoned; ++at) {
      int64_t first = at, length = 1;
      if (!isAtStart && visits == 1) {
        length = count;
      } else if (!isAtStart && at == visits - 1) {
        first = count - 1;
      } else if (!isAtStart && at > 0) {
        auto edge = [&](int64_t k) { return 1 + __int128_t{count - 2} * k / (visits - 2); };
        first = static_cast<int64_t>(edge(at - 1));
        length = static_cast<int64_t>(edge(at)) - first;
      }
      weight = outerWeight * length;
      // One visit that takes far more than its share shows early that the whole would be too long.
      limit = std::min(outerLimit, work + 4 * (outerLimit - work) / (visits - at));
      visit(first + static_cast<int64_t>(random() % length));
    }
    weight = outerWeight;
    limit = outerLimit;
  }

  /// Returns the values that the block yields.
  ValueRange run(Block &block, const Mask &mask) {
    double active = llvm::count(mask, 1);
    const BlockPlan &plan = plans.try_emplace(&block, block, dataflow).first->second;
    work += opWork + threads;
    if (work > limit)
      lower(Coverage::abandoned);
    if (active == 0 || coverage == Coverage::abandoned)
      return block.getTerminator()->getOperands();
    if (inKernel)
      observer.compute(weight * active * plan.singleFlops, weight * active * plan.doubleFlops);
    if (plan.matrixFlops > 0)
      observer.multiply(plan.matrixElement, weight * active * plan.matrixFlops);
    for (auto [op, evaluate] : plan.steps) {
      work += opWork + threads;
      if (evaluate)
        compute(op, *evaluate);
      else if (ArrayRef<MemoryUse> uses = dataflow.usesOf(op); !uses.empty())
        access(uses, mask);
      else if (auto branch = dyn_cast<scf::IfOp>(op))
        run(branch, mask);
      else if (auto loop = dyn_cast<scf::ForOp>(op))
        run(loop, mask);
      else if (auto loop = dyn_cast<scf::WhileOp>(op))
        run(loop, mask);
      else if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op))
        run(launch);
      else
        runOther(op);
    }
    return block.getTerminator()->getOperands();
  }

  void compute(Operation *op, const Evaluate &evaluate) {
    Operands operands{op, {}, {}, threads};
    for (Value operand : op->getOperands())
      operands.in.push_back(of(operand).data());
    for (Value result : op->getResults())
      operands.out.push_back(of(result).data());
    evaluate(operands);
    if (isa<FloatType>(op->getOperand(0).getType()))
      work += accessWork * threads;
  }

  void run(scf::IfOp branch, const Mask &mask) {
    Region *usual = usualBranchOf(branch);
    for (Region &region : branch->getRegions()) {
      if (region.empty() || (usual && usual != &region))
        continue;
      Mask taken = usual ? mask : where(mask, branch.getCondition(), region.getRegionNumber() == 0);
      move(run(region.front(), taken), branch.getResults(), taken);
    }
  }

  void run(scf::ForOp loop, const Mask &mask) {
    ArrayRef<Word> first = of(loop.getLowerBound()), end = of(loop.getUpperBound());
    ArrayRef<Word> step = of(loop.getStep());
    SmallVector<int64_t, 0> trips(threads);
    for (size_t thread : llvm::seq(threads))
      if (mask[thread] && first[thread] < end[thread] && step[thread] > 0)
        trips[thread] = std::min<uint64_t>(
            INT64_MAX, llvm::divideCeil(static_cast<uint64_t>(end[thread]) - first[thread],
                                        static_cast<uint64_t>(step[thread])));
    work += accessWork * threads;
    move(loop.getInitArgs(), loop.getResults(), mask);
    Mask running(threads);
    MutableArrayRef<Word> counter = of(loop.getInductionVar());
    int64_t most = sampling.staysAtStart && !inKernel ? std::min<int64_t>(3, sampling.iterations)
                                                      : sampling.iterations;
    spread(*llvm::max_element(trips), most, [&](uint64_t iteration) {
      for (size_t thread = 0; thread < threads; ++thread) {
        running[thread] = std::cmp_less(iteration, trips[thread]);
        counter[thread] = static_cast<Word>(first[thread] + iteration * step[thread]);
      }
      move(loop.getResults(), loop.getRegionIterArgs(), running);
      move(run(*loop.getBody(), running), loop.getResults(), running);
    });
  }

  void run(scf::WhileOp loop, Mask mask) {
    move(loop.getInits(), loop.getBeforeArguments(), mask);
    for (int64_t turn = 0; coverage != Coverage::abandoned; ++turn) {
      ValueRange tested = run(*loop.getBeforeBody(), mask);
      move(tested.drop_front(), loop.getResults(), mask);
      mask = where(mask, tested.front(), true);
      if (!llvm::is_contained(mask, 1))
        return;
      if (turn / (std::isinf(sampling.work) ? unlimitedWhileAllowance : whileAllowance) >=
          sampling.iterations)
        return lower(Coverage::cutShort);
      move(loop.getResults(), loop.getAfterArguments(), mask);
      move(run(*loop.getAfterBody(), mask), loop.getBeforeArguments(), mask);
    }
  }

  /// Shares out the blocks to be run among the dimensions, of which the short ones need few.
  Grid blocksToRun(const Grid &grid) const {
    std::array<int, 3> dims = {0, 1, 2};
    llvm::sort(dims, [&](int a, int b) { return grid[a] < grid[b]; });
    Grid most = grid;
    auto left = static_cast<double>(sampling.blocks);
    for (auto [done, dim] : llvm::enumerate(dims)) {
      double share = sampling.blocks == 1 ? 1 : std::max(3.0, std::pow(left, 1.0 / (3 - done)));
      most[dim] = static_cast<int64_t>(std::min<double>(grid[dim], share));
      left /= std::max<int64_t>(1, most[dim]);
    }
    return most;
  }

  void run(gpu::LaunchFuncOp launch) {
    gpu::GPUFuncOp kernel = dataflow.kernelOf(launch);
    grid = {of(launch.getGridSizeX())[0], of(launch.getGridSizeY())[0],
            of(launch.getGridSizeZ())[0]};
    auto arguments =
        llvm::map_to_vector(launch.getKernelOperands(), [&](Value value) { return of(value)[0]; });
    shape = *kernel.getKnownBlockSize();
    threads = shape[0] * shape[1] * shape[2];
    inKernel = true;
    for (auto [argument, word] : llvm::zip(kernel.getArguments(), arguments))
      llvm::fill(of(argument), word);

    observer.beginLaunch(kernel, grid, weight);
    Grid most = blocksToRun(grid);
    Mask all(threads, 1);
    spread(grid[2], most[2], [&](int64_t z) {
      spread(grid[1], most[1], [&](int64_t y) {
        spread(grid[0], most[0], [&](int64_t x) {
          block = {x, y, z};
          run(kernel.front(), all);
        });
      });
    });
    observer.endLaunch();
    threads = 1;
    inKernel = false;
  }

  static size_t sourceOf(gpu::ShuffleMode mode, size_t thread, size_t offset, size_t width) {
    if (mode == gpu::ShuffleMode::XOR)
      return thread ^ offset;
    if (mode == gpu::ShuffleMode::IDX)
      return (thread & -width) + offset;
    return mode == gpu::ShuffleMode::UP ? thread - offset : thread + offset;
  }

  /// An op that is not listed gives 0. That is right for the address of a pointer, which is taken
  /// to be aligned as an allocation is.
  void runOther(Operation *op) {
    if (op->getNumResults() == 0)
      return;
    Value value = op->getResult(0);
    MutableArrayRef<Word> result = of(value);
    if (Attribute constant; matchPattern(value, m_Constant(&constant))) {
      assign(value, constant);
    } else if (auto id = dyn_cast<gpu::ThreadIdOp>(op)) {
      auto dim = static_cast<size_t>(id.getDimension());
      int32_t faster = llvm::product_of(shape.take_front(dim));
      for (auto [thread, word] : llvm::enumerate(result))
        word = static_cast<int32_t>(thread) / faster % shape[dim];
    } else if (auto id = dyn_cast<gpu::BlockIdOp>(op)) {
      llvm::fill(result, block[static_cast<size_t>(id.getDimension())]);
    } else if (auto size = dyn_cast<gpu::GridDimOp>(op)) {
      llvm::fill(result, grid[static_cast<size_t>(size.getDimension())]);
    } else if (auto shuffle = dyn_cast<gpu::ShuffleOp>(op)) {
      ArrayRef<Word> words = of(shuffle.getValue()), distance = of(shuffle.getOffset());
      ArrayRef<Word> width = of(shuffle.getWidth());
      for (auto [thread, word] : llvm::enumerate(result))
        word =
            words[sourceOf(shuffle.getMode(), thread, distance[thread], width[thread]) % threads];
    } else if (auto extract = dyn_cast<vector::ExtractOp>(op)) {
      llvm::copy(of(extract.getSource(), std::max<int64_t>(0, extract.getStaticPosition()[0])),
                 result.begin());
    } else if (isa<complex::ReOp, complex::ImOp>(op)) {
      llvm::copy(of(op->getOperand(0), isa<complex::ImOp>(op)), result.begin());
    } else if (isa<vector::FromElementsOp, complex::CreateOp>(op)) {
      for (auto [part, operand] : llvm::enumerate(op->getOperands()))
        llvm::copy(of(operand), of(value, part).begin());
    } else if (isa<TextureOp>(op)) {
      result[0] = 1;
    } else if (auto fits = dyn_cast<FitsConstantOp>(op)) {
      const SampleArgument *array = argumentOf(fits.getBase(), sample);
      auto end = static_cast<int64_t>(fits.getFirst() + fits.getBytes());
      result[0] = array && array->end <= end ? -1 : 0;
    }
  }

  SmallVector<int64_t, 0> offsetsOf(const MemoryUse &use) {
    SmallVector<int64_t, 2> strides = {1};
    uint64_t start = 0;
    if (auto fetch = dyn_cast<FetchOp>(use.op)) {
      auto texture = dataflow.origin(fetch.getHandle()).getDefiningOp<TextureOp>();
      auto onHost = [&](Value value) { return values[value].empty() ? 0 : values[value][0]; };
      start = onHost(texture.getOffset());
      strides = {use.bytes, texture.getShape().empty() ? 0 : onHost(texture.getShape()[1])};
    } else if (isa<memref::LoadOp, memref::StoreOp>(use.op)) {
      strides = cast<MemRefType>(use.root.getType()).getStridesAndOffset().first;
      for (int64_t &stride : strides)
        stride *= use.bytes;
    }
    SmallVector<int64_t, 0> offsets(threads);
    for (size_t thread = 0; thread < threads; ++thread)
      offsets[thread] = static_cast<int64_t>(use.space ? start : thread << 32);
    for (auto [value, stride] : llvm::zip(use.position, strides)) {
      bool isReal = isa<FloatType>(value.getType());
      for (auto [offset, word] : llvm::zip(offsets, of(value))) {
        uint64_t index = isReal ? std::llrint(toReal(word) - 0.5) : word;
        offset = static_cast<int64_t>(offset + index * stride);
      }
    }
    return offsets;
  }

  Storage &storageOf(Value root) {
    return storages.try_emplace(root.getImpl(), root, dataflow, sample).first->second;
  }

  /// A copy passes its words from its first use to its second, four bytes at a time.
  void access(ArrayRef<MemoryUse> uses, const Mask &mask) {
    const MemoryUse &last = uses.back();
    bool moves = last.action == Action::read
                     ? dataflow.isNeeded(last.value)
                     : last.action == Action::write && dataflow.isNeeded(last.root);
    Type type =
        last.value ? getElementTypeOrSelf(last.value) : IntegerType::get(last.op->getContext(), 32);
    int64_t partBytes = bytesOf(type), parts = last.bytes / partBytes;
    SmallVector<Word, 0> copied(moves && !last.value ? parts * threads : 0);
    for (const MemoryUse &use : uses) {
      SmallVector<int64_t, 0> offsets = offsetsOf(use);
      if (use.space)
        observer.access(use, offsets, mask, weight);
      work += (accessWork + (moves ? storageWork * parts : 0)) * threads;
      if (!moves)
        continue;
      Storage &storage = storageOf(use.root);
      MutableArrayRef<Word> words = use.value ? of(use.value) : copied;
      for (auto [at, word] : llvm::enumerate(words)) {
        auto offset = static_cast<int64_t>(offsets[at % threads] + at / threads * partBytes);
        if (mask[at % threads] && use.action == Action::read)
          word = storage.read(offset, type);
        else if (mask[at % threads])
          storage.write(offset, type, word);
      }
    }
  }

  const Dataflow &dataflow;
  const Sample &sample;
  Sampling sampling;
  Observer &observer;

  DenseMap<Value, std::vector<Word>> values;
  std::map<Block *, BlockPlan> plans;
  std::map<void *, Storage> storages;
  std::mt19937_64 random;

  bool inKernel = false;
  size_t threads = 1;
  ArrayRef<int32_t> shape;
  Grid grid{}, block{};
  double weight = 1, work = 0, limit = sampling.work;
  Coverage coverage = Coverage::whole;
};

} // namespace

Coverage interpret(const Dataflow &dataflow, const Sample &sample, const Sampling &sampling,
                   Observer &observer) {
  return Machine(dataflow, sample, sampling, observer).runHost();
}

} // namespace gpuopt::cost
