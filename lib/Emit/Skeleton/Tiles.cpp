// Moves the patches of a tile through shared memory, and points its statements at them.

#include "Tiles.h"

#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Dialect/Operators.h"
#include "gpuopt/Plan/IndexSpace.h"

using namespace mlir;

namespace gpuopt::skeleton {

/// Fewer threads would take longer to copy a tile than to compute it.
constexpr int64_t leastThreads = 256;

static isl::set anyAccess(KernelOp kernel) {
  unsigned rank = 0;
  for (const Access &access : accessesIn(kernel))
    rank = std::max<unsigned>(rank, depthOf(access.op) +
                                        cast<MemRefType>(access.array.getType()).getRank() + 1);
  return poly::setSpace(rank).universe_set().intersect_params(
      contextOf(kernel->getParentOfType<NestOp>()));
}

TileEmitter::TileEmitter(Code &code, KernelOp kernel, const Recurrence &recurrence,
                         const Scope &host)
    : formulas(code, host, anyAccess(kernel)), outer(outerIndices(recurrence.band.front(), host)),
      code(code), kernel(kernel), recurrence(recurrence),
      workers(llvm::product_of(ArrayRef(recurrence.sizes).drop_back())),
      threads(std::max(workers, leastThreads)) {}

void TileEmitter::addMemories() {
  llvm::MapVector<Type, int64_t> sizes;
  DenseMap<Type, StringRef> names;
  for (const Phase &phase : recurrence.phases) {
    DenseMap<Type, int64_t> used;
    for (const Patch &patch : phase.patches) {
      Type type = elementTypeOf(patch.array);
      memories[&patch].second = used[type];
      sizes[type] = std::max(sizes[type], used[type] += patch.size);
      names.try_emplace(type, arrayName(patch.array));
    }
  }
  for (auto [type, size] : sizes) {
    Value buffer = code.addShared(launched, names[type], size, type);
    for (auto &[patch, memory] : memories)
      if (elementTypeOf(patch->array) == type)
        memory.first = buffer;
  }
}

void TileEmitter::launch(ArrayRef<Value> grid) {
  launched = code.launch(kernel, grid, threads);
  addMemories();
  Value thread = launched.getThreadIds().x;
  isWorker = workers == threads ? nullptr : code.less(thread, code.index(workers));
  own.resize(recurrence.band.size());
  for (size_t at : llvm::reverse(llvm::seq(own.size()))) {
    own[at] = code.rem(thread, code.index(recurrence.sizes[at]));
    thread = code.div(thread, code.index(recurrence.sizes[at]));
  }
  for (const Variable &variable : recurrence.variables) {
    Type type = elementTypeOf(variable.array);
    registers.push_back(code.addRegister(launched, type));
    if (variable.update)
      memref::StoreOp::create(code,
                              createIdentity(code, code.getLoc(), variable.update.getKind(), type),
                              registers.back());
  }
}

void TileEmitter::forEachCell(const Patch &patch, ValueRange corner,
                              function_ref<void(ValueRange, ValueRange, Value)> visit) {
  code.setLoc(patch.loc);
  Values anchor = formulas.values(patch.anchor, corner);
  auto visitCell = [&](Value number, ValueRange) {
    Values cell(anchor.size()), element(anchor.size());
    Value place = code.index(memories.at(&patch).second);
    for (size_t dim : llvm::reverse(llvm::seq(anchor.size()))) {
      Value extent = code.index(patch.extents[dim]);
      Value local = dim == 0 ? number : code.rem(number, extent);
      number = code.div(number, extent);
      cell[dim] = code.add(local, patch.first[dim]);
      element[dim] = code.add(anchor[dim], cell[dim]);
      place = code.add(place, code.mul(local, patch.strides[dim]));
    }
    visit(cell, element, place);
    return Values();
  };
  code.loop(launched.getThreadIds().x, code.index(llvm::product_of(patch.extents)), threads, {},
            visitCell);
}

void TileEmitter::fill(const Phase &phase, ValueRange corner) {
  gpu::BarrierOp::create(code);
  llvm::SetVector<Value> buffers;
  for (const Patch &patch : phase.patches) {
    if (patch.loaded.is_empty())
      continue;
    Value memory = memories.at(&patch).first;
    buffers.insert(memory);
    forEachCell(patch, corner, [&](ValueRange cell, ValueRange element, Value place) {
      Value isRead = formulas.holds(patch.loaded, cell);
      code.when(code.both(isRead, formulas.holds(patch.existing, element)), [&] {
        memref::StoreOp::create(code, memref::LoadOp::create(code, patch.array, element), memory,
                                place);
      });
    });
  }
  if (!buffers.empty())
    AwaitOp::create(code, 0, buffers.getArrayRef())->setAttr(attr::unasked, code.getUnitAttr());
  gpu::BarrierOp::create(code);
}

void TileEmitter::drain(const Phase &phase, ValueRange corner) {
  gpu::BarrierOp::create(code);
  for (const Patch &patch : phase.patches) {
    if (patch.stored.is_empty())
      continue;
    forEachCell(patch, corner, [&](ValueRange cell, ValueRange element, Value place) {
      Values point = corner;
      llvm::append_range(point, cell);
      code.when(formulas.holds(patch.stored, point), [&] {
        Value value = memref::LoadOp::create(code, memories.at(&patch).first, place);
        memref::StoreOp::create(code, value, patch.array, element);
      });
    });
  }
}

void TileEmitter::run(StatementOp statement, const isl::set &guard, const Phase *phase,
                      ValueRange corner, ValueRange places) {
  Values point = corner;
  for (auto [at, place] : llvm::enumerate(places))
    point[outer.size() + at] = code.add(point[outer.size() + at], place);
  auto lower = [&](Operation *original, const Access &copy) -> Value {
    const Site &site = recurrence.sites.at(original);
    Value memory = copy.array;
    Values subscripts;
    if (site.variable) {
      memory = registers[*site.variable];
    } else if (site.patch) {
      const Patch &patch = phase->patches[*site.patch];
      memory = memories.at(&patch).first;
      subscripts = {code.index(memories.at(&patch).second + site.cell)};
      for (auto [place, step] : llvm::zip_equal(places, patch.steps))
        subscripts[0] = code.add(code.mul(place, step), subscripts[0]);
    } else {
      subscripts = formulas.values(site.element, point);
      for (auto [dim, value] : llvm::zip_equal(copy.indirectDims, copy.indirect()))
        subscripts[dim] = value;
    }
    if (!copy.writes)
      return memref::LoadOp::create(code, memory, subscripts);
    if (!site.variable)
      keepRounded(cast<StoreOp>(copy.op).getValue());
    memref::StoreOp::create(code, cast<StoreOp>(copy.op).getValue(), memory, subscripts);
    return nullptr;
  };
  auto counter = [&](unsigned at) {
    const auto &[domain, indices] = recurrence.instances.at(statement);
    if (!counters.contains(statement))
      counters.try_emplace(
          statement, extended(countersOf(statement).pullback(indices).intersect_domain(domain)));
    return formulas.values(counters.at(statement), point)[at];
  };
  code.when(formulas.holds(guard, point), [&] { emitBody(code, statement, counter, lower); });
}

void TileEmitter::finish() {
  for (auto [variable, cell] : llvm::zip_equal(recurrence.variables, registers)) {
    if (!variable.update)
      continue;
    Value share = memref::LoadOp::create(code, cell);
    Value identity =
        createIdentity(code, code.getLoc(), variable.update.getKind(), share.getType());
    code.when(arith::CmpIOp::create(code, arith::CmpIPredicate::ne, share, identity), [&] {
      UpdateOp::create(code, TypeRange(), variable.update, share, variable.array,
                       formulas.values(variable.element, outer));
    });
  }
}

} // namespace gpuopt::skeleton
