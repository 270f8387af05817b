#ifndef GPUOPT_TRANSFORMOPS_TRANSFORMOPS_TD
#define GPUOPT_TRANSFORMOPS_TRANSFORMOPS_TD

include "gpuopt/Dialect/Attributes.td"
include "gpuopt/TransformOps/CommandInterface.td"
include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"

class GPUOpt_TransformOp<string mnemonic, list<Trait> traits = []>
    : Op<Transform_Dialect, "gpuopt." # mnemonic,
         !listconcat(traits, [DeclareOpInterfaceMethods<TransformOpInterface>,
                              DeclareOpInterfaceMethods<MemoryEffectsOpInterface>])> {
  let cppNamespace = "::gpuopt::command";
}

def RaiseOp : GPUOpt_TransformOp<"raise"> {
  let summary = "turns a function into a nest";
  let description = [{
    Raises the functions at or under `target`, or only the one named `function`, and returns their
    nests. A function that has a nest is left as it is. The other `transform.gpuopt` ops take the
    result, and keep it valid. They name a statement by its number, and a loop by its name among
    those around the statement.

    It fails silenceably if there is no such function, and definitely if one cannot be raised.

    ```mlir
    %nest = transform.gpuopt.raise %root function "axpy" : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.tile %nest[0] "i" by 32 control "ii" : !transform.any_op
    transform.gpuopt.map %nest[0] as "axpy_gpu" blocks ["ii"] threads ["i"] : !transform.any_op
    ```
  }];
  let arguments = (ins TransformHandleTypeInterface:$target, OptionalAttr<StrAttr>:$function);
  let results = (outs TransformHandleTypeInterface:$nest);
  let assemblyFormat = [{
    $target (`function` $function^)? attr-dict `:` functional-type(operands, results)
  }];
}

// An edit of a nest. `isRisky` is C++ that says whether it can make a legal schedule illegal.
class GPUOpt_Command<string mnemonic, dag attributes, string format, string isRisky>
    : GPUOpt_TransformOp<mnemonic, [DeclareOpInterfaceMethods<GPUOpt_CommandInterface>]> {
  let arguments = !con((ins TransformHandleTypeInterface:$nest), attributes);
  let assemblyFormat = "$nest " # format # " attr-dict `:` type($nest)";
  let extraClassDefinition = [{
    bool $cppClass::mayBreakDependences() { return }] # isRisky # [{; }

    ::mlir::DiagnosedSilenceableFailure $cppClass::apply(::mlir::transform::TransformRewriter &,
                                                         ::mlir::transform::TransformResults &,
                                                         ::mlir::transform::TransformState &state) {
      return applyToPayload(*this, state);
    }

    void $cppClass::getEffects(
        ::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance> &effects) {
      ::mlir::transform::onlyReadsHandle(getNestMutable(), effects);
      ::mlir::transform::modifiesPayload(effects);
    }
  }];
}

class GPUOpt_LoopCommand<string mnemonic, dag attributes, string format, string isRisky>
    : GPUOpt_Command<mnemonic, !con((ins I64Attr:$statement, StrAttr:$loop), attributes),
                     "`[` $statement `]` $loop " # format, isRisky>;

defvar GPUOpt_Statements = ConfinedAttr<I64ArrayAttr, [ArrayMinCount<1>]>;

def TileOp : GPUOpt_LoopCommand<"tile",
    (ins I64Attr:$size, StrAttr:$control, UnitAttr:$strided, UnitAttr:$control_inside,
         OptionalAttr<StrArrayAttr>:$across, UnitAttr:$aligned),
    "`by` $size `control` $control (`across` $across^)?", "getControlInside()"> {
  let summary = "strip-mines a loop";
  let description = [{
    Cuts the indices of the loop into tiles of `size` values, from its lower bound on, and puts a
    loop named `control` around it. The control index counts the tiles, or with `strided` is the
    beginning of one. With `aligned` the tiles begin at multiples of `size`.
    With `control_inside` the control loop goes inside, and the tile loop counts
    from 0. The lower bound is taken over all iterations of the enclosing loops in `across`.

    A size of 0 makes one tile of the whole loop.

    It fails silenceably if the size is negative or the name is taken.
  }];
}

def ReorderOp : GPUOpt_Command<"reorder", (ins I64Attr:$statement, StrArrayAttr:$order),
                               "`[` $statement `]` $order", "true"> {
  let summary = "changes the nesting of loops";
  let description = [{
    Puts the loops of `order` outermost, and the others inside them in their present order. What
    stands beside a loop that moves outwards is distributed before or after it.

    It fails silenceably if a loop is listed twice.
  }];
}

def CollapseOp : GPUOpt_Command<"collapse",
    (ins I64Attr:$statement, ConfinedAttr<StrArrayAttr, [ArrayMinCount<1>]>:$loops, StrAttr:$into),
    "`[` $statement `]` $loops `into` $into", "true"> {
  let summary = "merges perfectly nested loops into one";
  let description = [{
    The new loop counts the iterations of `loops` from 0, and their number becomes a parameter of
    the nest. The statements inside get one iterator in place of several, and the arrays that they
    sweep get views with one dimension for it. The present schedule becomes the original order.

    It fails silenceably if the schedule is illegal, if the loops are not perfectly nested and
    rectangular, if they are already tiled, skewed, marked or covered by a permit, or if an array
    that they write has no single view in which its dependences show.

    ```mlir
    transform.gpuopt.collapse %nest[0] ["i", "j"] into "ij" : !transform.any_op
    ```
  }];
}

def ReindexOp : GPUOpt_Command<"reindex",
    (ins GPUOpt_Statements:$statements, StrArrayAttr:$loops, StrAttr:$function),
    "`` $statements $loops `by` $function", "true"> {
  let summary = "shifts, skews, scales or reverses loops";
  let description = [{
    Replaces the indices of `loops` by an affine `function` of them, in isl notation, for the
    listed statements alone. The loops are those of the first statement, and the loops at the same
    depths for the others.

    It fails silenceably if the function is not one-to-one.

    ```mlir
    transform.gpuopt.reindex %nest[0] ["i", "j"] by "{ [i, j] -> [i, i + j] }" : !transform.any_op
    ```
  }];
}

def RebaseOp : GPUOpt_LoopCommand<"rebase", (ins I64Attr:$start), "`to` $start", "false"> {
  let summary = "makes a loop begin at a constant";
  let description = [{
    Subtracts the lower bound from the index and adds `start`. A step stays.

    It fails silenceably if the lower bound is loaded from memory.
  }];
}

def RenameOp : GPUOpt_LoopCommand<"rename", (ins StrAttr:$to), "`to` $to", "false"> {
  let summary = "gives a loop another name";
  let description = [{ It fails silenceably if a loop around or inside it has that name. }];
}

def FuseOp : GPUOpt_Command<"fuse", (ins GPUOpt_Statements:$statements, StrAttr:$loop),
                            "`` $statements $loop", "true"> {
  let summary = "merges sibling loops";
  let description = [{
    Merges the first statement's `loop` and the other statements' loops at the same depth into the
    earliest of them, which keeps its name. Their bodies are ordered by their dependences.

    It fails silenceably if they do not share their outer loops, or are mapped differently.
  }];
}

def DistributeOp : GPUOpt_Command<"distribute", (ins GPUOpt_Statements:$statements, StrAttr:$loop),
                                  "`` $statements $loop", "true"> {
  let summary = "gives statements their own copies of a loop";
  let description = [{
    An unlisted statement stays with the listed one before it. A single listed statement is
    separated from all others. The copies are ordered by their dependences.

    It fails silenceably if the statements are not all in that loop.
  }];
}

def SplitOp : GPUOpt_LoopCommand<"split", (ins StrAttr:$condition, I64Attr:$first_number),
                                 "`where` $condition `numbering` $first_number", "true"> {
  let summary = "cuts a loop in two by a condition";
  let description = [{
    `condition` compares affine expressions of loop names and integer parameters. The iterations
    that fail it go to a copy of the loop, whose statements are numbered from `first_number`.

    It fails silenceably if the condition is not affine, or one part would always be empty.
  }];
}

def ShareLongRowsOp : GPUOpt_LoopCommand<"share_long_rows",
    (ins I64Attr:$slots, StrAttr:$condition, I64Attr:$first_number),
    "`among` $slots `where` $condition `numbering` $first_number", "false"> {
  let summary = "sums the longest runs of a loop in pieces, ahead of their rows";
  let description = [{
    The loop is a reduction between two limits that each row loads. A new nest over `slots` sums
    pieces of the longest rows, which then only add up those pieces. `condition` is affine in the
    parameters, and says for which sizes that happens; an empty one means all. The three new
    statements are numbered from `first_number`, and the schedule becomes the original order.

    It fails silenceably if the loop has another form, is tiled or mapped, or has no permit.
  }];
}

def VersionOp : GPUOpt_LoopCommand<"version", (ins StrAttr:$condition, I64Attr:$first_number),
                                   "`where` $condition `numbering` $first_number", "false"> {
  let summary = "copies a loop for some run-time sizes";
  let description = [{
    `condition` compares polynomials in the integer parameters, and `and` joins several such
    comparisons, or `(A or B)`. Where it holds, a copy of the loop runs in place of the loop. The
    copy may rely on the affine comparisons, and its statements are numbered from `first_number`.

    It fails silenceably if the condition cannot be read or never holds, or a loop around is mapped.

    ```mlir
    transform.gpuopt.version %nest[0] "i" where "n <= 16" numbering 1 : !transform.any_op
    ```
  }];
}

def PeelOp : GPUOpt_LoopCommand<"peel", (ins I64Attr:$count, I64Attr:$first_number),
                                "`by` $count `numbering` $first_number", "false"> {
  let summary = "takes iterations off one end of a loop";
  let description = [{
    The first `count` iterations, or the last if it is negative, go to a copy of the loop, whose
    statements are numbered from `first_number`.

    It fails silenceably if that end is loaded from memory, or one part would always be empty.
  }];
}

def PrivatizeOp : GPUOpt_LoopCommand<"privatize", (ins StrAttr:$array, I64Attr:$first_number),
                                     "`array` $array `numbering` $first_number", "false"> {
  let summary = "gives each iteration its own copy of a scratch array";
  let description = [{
    The accesses to `array` inside the loop go to a `gpuopt.temporary`. New statements, numbered from
    `first_number`, store the values that outlive the loop and fetch those from before it. The
    schedule so far becomes the original order.

    It fails silenceably if an iteration may read what another has written, if data decides which
    elements are written, or if the schedule is illegal.
  }];
}

def SnapshotOp : GPUOpt_LoopCommand<"snapshot", (ins StrAttr:$array, I64Attr:$first_number),
                                    "`array` $array `numbering` $first_number", "false"> {
  let summary = "lets a loop that works in place read a copy";
  let description = [{
    The reads of `array` that see only values from before the loop, and whose elements it then
    overwrites, go to a `gpuopt.temporary`. A new statement, `first_number`, fills that before the
    loop. The schedule so far becomes the original order.

    It fails silenceably if there is no such read, or if the schedule is illegal.
  }];
}

def RecomputeOp : GPUOpt_LoopCommand<"recompute", (ins StrAttr:$array, I64Attr:$first_number),
                                     "`array` $array `numbering` $first_number", "false"> {
  let summary = "computes a local array again for the loop that reads it";
  let description = [{
    The statements that have filled `array` are repeated just before the loop, as far as it needs
    them, and numbered from `first_number`. They fill a new `gpuopt.temporary`, which the loop and
    all that follows it use. The schedule so far becomes the original order.

    It fails silenceably if what they read has changed by then, or if the schedule is illegal.
  }];
}

def ExtractOp : GPUOpt_LoopCommand<"extract", (ins StrAttr:$array, I64Attr:$first_number),
                                   "`array` $array `numbering` $first_number", "true"> {
  let summary = "moves one of a statement's assignments to a loop of its own";
  let description = [{
    The statement's stores to `array`, and what computes them, become statement `first_number`, in a
    copy of the loop. That goes before or after the loop, as the dependences demand. An empty `array`
    picks the stores whose element changes with the statement's innermost loop.

    It fails silenceably if within one iteration the rest depends on that part. If that depends on the
    rest, the schedule so far becomes the original order.
  }];
}

def BlockPivotsOp : GPUOpt_LoopCommand<"block_pivots",
                                       (ins I64Attr:$size, I64Attr:$lag, I64Attr:$first_number),
                                       "`by` $size `lag` $lag `numbering` $first_number", "true"> {
  let summary = "blocks a factorisation or a triangular solve";
  let description = [{
    Replaces the loop by one whose steps take `size` pivots each, and hold nests for the diagonal
    block, the panels and the products. A step's products update every `lag`-th strip of the rest,
    by the pivots of `lag` steps. New statements are numbered from `first_number`.

    It fails silenceably if the subscripts show no pivots, or if a loop inside has a mark.
  }];
}

def UnrollOp : GPUOpt_LoopCommand<"unroll", (ins I64Attr:$factor, UnitAttr:$jam),
                                  "`by` $factor (`jam` $jam^)?", "getJam()"> {
  let summary = "unrolls a loop, or unrolls and jams it";
  let description = [{
    Marks the loop to be unrolled `factor` times, 0 meaning fully. With `jam` and inner loops, it
    strip-mines the loop instead, and moves the inner part, fully unrolled, inside them. A remark
    says where it does less than was asked.

    It fails silenceably if the factor is negative or the loop is mapped.
  }];
}

def VectorizeOp : GPUOpt_LoopCommand<"vectorize", (ins), "", "false"> {
  let summary = "marks a loop to become wide loads and stores";
  let description = [{ It fails silenceably if the loop is mapped or has no constant length. }];
}

def PipelineOp : GPUOpt_LoopCommand<"pipeline", (ins I64Attr:$stages),
                                    "`stages` $stages", "false"> {
  let summary = "gives the shared copies in a loop several buffers";
  let description = [{ It fails silenceably if the loop is mapped or `stages` is not 1 to 8. }];
}

class GPUOpt_SkeletonCommand<string mnemonic, dag attributes = (ins), string format = "">
    : GPUOpt_LoopCommand<mnemonic,
          !con((ins StrAttr:$kernel, I64ArrayAttr:$sizes, OptionalAttr<I64ArrayAttr>:$patch),
               attributes),
          "`as` $kernel " # format # " `sizes` $sizes (`patch` $patch^)?", "false">;

def TimeTileOp : GPUOpt_SkeletonCommand<"time_tile", (ins I64Attr:$depth), "`depth` $depth"> {
  let summary = "takes several steps of a time loop in one launch, on overlapping tiles";
  let description = [{
    `sizes` are those of a tile with its halo, outermost first, and `patch` holds the rows of a
    thread in three dimensions.

    It fails silenceably unless the loop holds sweeps whose points are independent, and whose
    subscripts lie a constant distance from the point that is written.
  }];
}

def StreamOp : GPUOpt_SkeletonCommand<"stream"> {
  let summary = "walks along the outermost loop of a stencil, with its planes in registers";
  let description = [{ It is a `time_tile` of a single step, and fails as that does. }];
}

def SlideOp : GPUOpt_SkeletonCommand<"slide"> {
  let summary = "runs a convolution from tiles in shared memory, with windows in registers";
  let description = [{
    The loop and those that it alone holds are parallel. `sizes` has a block's points along each of
    them, and `patch` a thread's. The loops inside are the taps, which keep their order.

    It fails silenceably if the loop carries a dependence, or what a point writes depends on a tap.
  }];
}

def WavefrontOp : GPUOpt_SkeletonCommand<"wavefront"> {
  let summary = "runs a nest without a parallel loop in skewed tiles, a wavefront to each launch";
  let description = [{
    `sizes` has an entry for the loop, and for each that is perfectly nested in it.

    It fails silenceably unless a small skew makes all dependences rise along all loops.
  }];
}

def LineSweepOp : GPUOpt_SkeletonCommand<"line_sweep"> {
  let summary = "gives each thread a recurrence along a line, which moves through shared memory";
  let description = [{
    `sizes` has a block's lines along each parallel loop, and then the length of a piece.

    It fails silenceably if the lines depend on one another, or the loops along them hold loops.
  }];
}

defvar GPUOpt_Dimensions =
    TypedArrayAttrBase<AnyAttrOf<[StrAttr, StrArrayAttr]>, "loop names or lists of them">;

def MapOp : GPUOpt_Command<"map",
    (ins I64Attr:$statement, StrAttr:$kernel, GPUOpt_Dimensions:$blocks,
         GPUOpt_Dimensions:$threads),
    "`[` $statement `]` `as` $kernel `blocks` $blocks `threads` $threads", "true"> {
  let summary = "lays loops on blocks and threads";
  let description = [{
    The entries of `blocks` and `threads` go to the x, y and z dimensions. An inner list shares one
    dimension, the last loop fastest. Loops of the same names under the same outermost loop follow,
    until they get a `map` of their own; a loop that two kernels need is then distributed.

    It fails silenceably if there are more than three entries in a list, a loop is named twice,
    the statement is in another kernel, or `kernel` is no C identifier.
  }];
}

def TensorizeOp : GPUOpt_Command<"tensorize",
    (ins I64Attr:$statement, StrArrayAttr:$rows, StrArrayAttr:$columns, StrAttr:$sum,
         DefaultValuedAttr<GPUOpt_Precision, "::gpuopt::Precision::native">:$precision,
         DefaultValuedAttr<I64Attr, "0">:$warps),
    "`[` $statement `]` `rows` $rows `columns` $columns `sum` $sum (`precision` $precision^)?",
    "true"> {
  let summary = "runs a block's tile of a multiply-and-add on the matrix units";
  let description = [{
    It maps `rows` to `ty` and `columns` to `tx`, and marks the statement `gpuopt.tensorize`.

    It fails silenceably if the statement is no multiply-and-add of types that the units have or is
    in no kernel, a loop has no constant length, or `sum` is not the innermost of the other loops.
  }];
}

def StageOp : GPUOpt_LoopCommand<"stage",
    (ins StrAttr:$array, GPUOpt_Memory:$memory, UnitAttr:$transposed,
         DefaultValuedAttr<I64Attr, "1">:$padding, OptionalAttr<I64Attr>:$window,
         OptionalAttr<I64Attr>:$swizzle, OptionalAttr<StrAttr>:$pack),
    "`array` $array `in` $memory", "false"> {
  let summary = "keeps an array in on-chip memory while a loop runs";
  let description = [{
    Adds a `#gpuopt.stage` to the loop. `window` marks the array `gpuopt.window`.

    It fails silenceably if nothing in the loop touches the array, if `padding` is 0 or -1, if
    a `window` would serve no indirect read, or if registers get a `swizzle` or a `pack`.
  }];
}

def PlaceOp : GPUOpt_Command<"place",
    (ins StrAttr:$array, GPUOpt_Placement:$placement, UnitAttr:$linear_filter),
    "`array` $array `in` $placement", "false"> {
  let summary = "reads an array from constant or texture memory";
  let description = [{ It fails silenceably if the array is written or never read. }];
}

def ReduceOp : GPUOpt_LoopCommand<"reduce", (ins GPUOpt_Combining:$combining),
                                  "`by` $combining", "false"> {
  let summary = "permits reordering the updates that a loop carries";
  let description = [{
    It fails silenceably if the loop carries none, or a `tree` is asked for indirect ones.
  }];
}

def ScanOp : GPUOpt_LoopCommand<"scan", (ins I64Attr:$first_number),
                                "`numbering` $first_number", "false"> {
  let summary = "permits regrouping the running values that a loop carries";
  let description = [{
    A running value is an element that all iterations share, or what each iteration stores for the
    next one to load. Its accesses are marked `gpuopt.running`, and the stores that it moves on
    `gpuopt.appends`. The permit covers the loops inside too. Where the loop packs an array in
    place, a new statement with `first_number` copies that, and the schedule becomes the original
    order.

    It fails silenceably if there is no such value, or if one is no first-order recurrence.
  }];
}

def KeepLastStoreOp : GPUOpt_LoopCommand<"keep_last_store", (ins StrAttr:$array),
                                         "`array` $array", "false"> {
  let summary = "leaves out the stores that a loop overwrites unread";
  let description = [{
    It fails silenceably if there is none to `array`, or if the schedule is illegal.
  }];
}

def ArbitrateOp : GPUOpt_LoopCommand<"arbitrate", (ins I64Attr:$first_number),
                                     "`numbering` $first_number", "false"> {
  let summary = "lets only the last iteration store to each element of a scatter";
  let description = [{
    Statement `first_number` enters the elements of the statement's indirect stores in a hash table,
    and further ones clear the tables before that. The schedule becomes the original order.

    It fails silenceably if the loop reads such an array, or writes what decides the elements.
  }];
}

def AssumeParallelOp : GPUOpt_LoopCommand<"assume_parallel", (ins), "", "false"> {
  let summary = "vouches that a loop's indirect accesses do not collide";
  let description = [{ Dependences that subscripts show for certain still count. }];
}

def KnownOp : GPUOpt_Command<"known", (ins StrAttr:$condition), "$condition", "false"> {
  let summary = "assumes an affine fact about the integer parameters";
  let description = [{
    Adds `condition` to the nest's context, and a `gpuopt.require` that checks it at run time.

    It fails silenceably if the condition is not affine, or contradicts the context.
  }];
}

def SizeOp : GPUOpt_Command<"size", (ins StrAttr:$array, StrAttr:$elements),
                            "`array` $array `elements` $elements", "false"> {
  let summary = "states how many elements a pointer has";
  let description = [{
    `elements` is a C expression over the parameters. A name that is no pointer is ignored.

    It fails silenceably if the expression has side effects or other names.
  }];
}

def SpecializeOp : GPUOpt_Command<"specialize", (ins StrArrayAttr:$names, I64ArrayAttr:$values),
                                  "$names `to` $values", "false"> {
  let summary = "adds a version for some values of the integer parameters";
  let description = [{
    It marks the function that holds the nest, and `gpuopt-specialize` makes the version.

    It fails silenceably if a name is no integer parameter, or its value does not fit.
  }];
}

def LaunchBoundsOp : GPUOpt_Command<"launch_bounds", (ins StrAttr:$kernel, I64Attr:$blocks),
                                    "$kernel `blocks` $blocks", "false"> {
  let summary = "sets how many blocks of a kernel must fit on one multiprocessor";
  let description = [{
    That is the kernel's budget of registers. It fails silenceably if no loop is mapped to `kernel`,
    or `blocks` is not 1 to 32.
  }];
}

def GuardTilesOp : GPUOpt_Command<"guard_tiles", (ins StrAttr:$kernel), "$kernel", "false"> {
  let summary = "runs the full and the partial tiles of a kernel through the same code";
  let description = [{
    That code has guards, and is unrolled as asked. It fails silenceably if no loop is mapped to
    `kernel`.
  }];
}

def FastMathOp : GPUOpt_Command<"fast_math", (ins), "", "false"> {
  let summary = "allows approximate division, roots and transcendentals";
  let description = [{ It marks the function that holds the nest. }];
}

#endif
