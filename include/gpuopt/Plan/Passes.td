#ifndef GPUOPT_PLAN_PASSES_TD
#define GPUOPT_PLAN_PASSES_TD

include "gpuopt/Plan/NestPass.td"

def CheckLegality : NestPass<"check-legality"> {
  let summary = "Refuse a schedule that breaks a dependence";
  let description = [{
    The tree, read as sequential loops, must keep every dependence in order, and no mapped loop may
    carry one. The error names the command since which that has been false, the array, and two
    iterations that conflict.
  }];
}

def NormalizeLoops : NestPass<"normalize-loops"> {
  let summary = "Express statements in loop indices that start at 0 and step by 1";
  let description = [{
    A loop whose iterations fit a window of constant size is rebased to that window and gets an
    `extent`. A thread loop of run-time length, and a block loop whose length is loaded from
    memory, are distributed cyclically over a fixed number of threads or blocks. The loops around a
    statement start at simpler lower bounds if exact ones would split its domain into many pieces.
  }];
}

def FormKernels : NestPass<"form-kernels"> {
  let summary = "Divide the tree into host loops and kernels";
  let description = [{
    A kernel is as large as it can be without a dependence between its blocks; a loop that carries
    one stays on the host. Mapped loops move to the top of their kernel, and a statement outside
    one of them runs at its index 0. Code in no mapping becomes a kernel of one thread. A block
    with too many threads is refused.
  }];
}

def LowerReductions : NestPass<"lower-reductions"> {
  let summary = "Give threads their own share of the updates that `reduce` lets them split";
  let description = [{
    Each thread collects in registers over the outermost loop that allows it, and `gpuopt.combine`
    joins the threads. Blocks meet by atomics, or in a table that a second kernel adds up in a
    fixed order. Updates through indirect subscripts are atomic one by one.
  }];
}

def StageWindows : NestPass<"stage-windows"> {
  let summary = "Serve indirect reads from windows in shared memory";
  let description = [{
    It takes the shared stages of arrays marked `gpuopt.window`. Before the loop, the block bounds
    the indirect subscript for each value of the affine ones, by interval arithmetic with the
    subscript's own ops, and fills a window from the lower bound on. A cell holds all that the
    statement computes from the array and the subscript alone, guards included. The statement uses
    the cells in an `scf.if` marked `gpuopt.shortcut`, which holds if all bounds fit their windows.

    It refuses an array that is written or has no declared size, and a subscript that depends on
    other than monotonic ops, counters, and loads that are the same throughout a window.
  }];
  let dependentDialects = ["::mlir::complex::ComplexDialect", "::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect"];
}

def MaterializeStages : NestPass<"materialize-stages"> {
  let summary = "Turn stages into buffers and copy statements";
  let description = [{
    A buffer has one dimension for each regular stride in the subscripts, so gaps take no room.
    References that are far apart get a buffer each. Copies move only what is read or written: a
    guarded read is copied only if it is known to lie inside the array, and a guarded write goes
    straight through to the array. A register copy that would hide a write from another thread is
    refused, as is a footprint without a constant size.
  }];
}

def PipelineCopies : NestPass<"pipeline-copies"> {
  let summary = "Run the shared copies of a `pipeline` loop ahead of their use";
  let description = [{
    Each buffer filled directly inside the loop becomes a ring with one place for each stage. A
    prologue fills all but one. Each iteration then starts the copy for the free place, computes,
    and waits for the next iteration's copy, with one barrier. A loop that writes a copied array is
    refused.
  }];
}

def ContractTemporaries : NestPass<"contract-temporaries"> {
  let summary = "Give each temporary the least storage that the schedule allows";
  let description = [{
    It gets registers if one thread uses each element, shared memory if one block does, and
    otherwise scratch memory on the device.
  }];
}

def PadTiles : NestPass<"pad-tiles"> {
  let summary = "Let statements compute the whole of a partial register tile";
  let description = [{
    A statement that writes only registers, and can neither trap nor loop, loses the guards that
    clip its tile, if the further iterations write only registers that nothing else uses. The cells
    that they read are zeroed. The guarded copies back keep their results out of memory. Under a
    data-dependent trip count, a statement that updates registers from read-only arrays loses the
    guard of one register loop, whose further iterations repeat the reads of its first.
  }];
}

def PlaceBarriers : NestPass<"place-barriers"> {
  let summary = "Separate the conflicting accesses of a block's threads";
  let description = [{
    Hazards include those along a loop's back edge. Each barrier goes as late as it can, and is
    added only if none already separates the two accesses.
  }];
}

def ArrangeBuffers : NestPass<"arrange-buffers"> {
  let summary = "Swizzle and pack the shared buffers whose stages ask for it";
  let description = [{
    Both only move cells within a buffer, so the barriers stay right. A pack becomes one buffer for
    each shape and type among its members, and it fails if one of those would hold a single array.
  }];
}

#endif
