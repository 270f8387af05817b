#ifndef GPUOPT_DIALECT_ATTRIBUTES_TD
#define GPUOPT_DIALECT_ATTRIBUTES_TD

include "gpuopt/Dialect/GPUOptBase.td"

def GPUOpt_HardwareDim
    : GPUOpt_Enum<"HardwareDim", "block or thread index", ["bx", "by", "bz", "tx", "ty", "tz"]>;

def GPUOpt_Memory : GPUOpt_Enum<"Memory", "on-chip memory", ["shared", "registers"]>;

def GPUOpt_Placement
    : GPUOpt_Enum<"Placement", "read-only memory", ["constant", "texture"]>;

def GPUOpt_Operator
    : GPUOpt_Enum<"Operator", "associative and commutative operator",
                  ["add", "mul", "min", "max", "umin", "umax", "bit_and", "bit_or", "bit_xor"]>;

def GPUOpt_Combining
    : GPUOpt_Enum<"Combining", "how partial results meet", ["tree", "atomic", "scan"]>;

def GPUOpt_Direction : GPUOpt_Enum<"Direction", "kind of access", ["read", "write"]>;

def GPUOpt_Certainty
    : GPUOpt_Enum<"Certainty", "how well a range is known", ["certain", "possible", "unknown"]>;

def GPUOpt_Vendor : GPUOpt_Enum<"Vendor", "maker of a target", ["nvidia", "amd", "simulator"]>;

def GPUOpt_UpdateAttr : GPUOpt_Attr<"Update", "update"> {
  let summary = "how an update joins a term to an element";
  let description = [{
    A `min` or `max` of reals is `fmin` or `fmax` unless it has a `predicate`. Then it is
    `term PREDICATE old ? term : old`, whose result depends on the order of the terms where zeros
    of both signs tie, and with an unordered predicate where a term is NaN. Ops print it as `add`,
    or as `max if ogt`.
  }];
  let parameters = (ins EnumParameter<GPUOpt_Operator>:$kind,
      OptionalParameter<"::std::optional<::mlir::arith::CmpFPredicate>">:$predicate);
  let builders = [
    AttrBuilder<(ins "::gpuopt::Operator":$kind), "return $_get($_ctxt, kind, std::nullopt);">
  ];
  let extraClassDeclaration = [{
    bool isSum() const { return getKind() == Operator::add; }
    /// Whether a NaN term replaces the old value, and the next term replaces the NaN.
    bool takesNaN() const { return getPredicate() >= ::mlir::arith::CmpFPredicate::UEQ; }
  }];
}

def GPUOpt_MappingAttr : GPUOpt_Attr<"Mapping", "mapping"> {
  let summary = "lays a loop on a hardware dimension";
  let description = [{
    The loops of one `kernel` that share a `dim` are ordered by `position`, the highest fastest.
    `origin` is the command that asked for it.
  }];
  let parameters = (ins "::mlir::StringAttr":$kernel, EnumParameter<GPUOpt_HardwareDim>:$dim,
                        DefaultValuedParameter<"int64_t", "0">:$position,
                        "::mlir::LocationAttr":$origin);
  let extraClassDeclaration = [{
    bool isThread() const { return getDim() >= HardwareDim::tx; }
  }];
}

def GPUOpt_SpecializationAttr : GPUOpt_Attr<"Specialization", "specialization"> {
  let summary = "asks for a version of the kernels in which some arguments are constants";
  let description = [{
    `values` gives integers to names of `gpuopt.argument`. `origin` is the command that asked for it.
  }];
  let parameters = (ins "::mlir::DictionaryAttr":$values, "::mlir::LocationAttr":$origin);
}

def GPUOpt_StageAttr : GPUOpt_Attr<"Stage", "stage"> {
  let summary = "keeps an array in on-chip memory for the whole of a loop";
  let description = [{
    `array` names one array, or with a struct's name all its fields. A shared buffer keeps the
    array's order of dimensions unless `transposed`. `padding` acts on its contiguous dimension:
    above 1 rounds it up to a multiple, below -1 grows it to the first size coprime with that.
    With a `swizzle`, each row is rotated by that many elements more than the one before. The
    buffers of a kernel that name the same `pack` are interleaved, element by element.
  }];
  let parameters = (ins "::mlir::StringAttr":$array, EnumParameter<GPUOpt_Memory>:$memory,
                        DefaultValuedParameter<"bool", "false">:$transposed,
                        DefaultValuedParameter<"int64_t", "1">:$padding,
                        DefaultValuedParameter<"int64_t", "0">:$swizzle,
                        OptionalParameter<"::mlir::StringAttr">:$pack,
                        "::mlir::LocationAttr":$origin);
}

def GPUOpt_SkeletonKind
    : GPUOpt_Enum<"SkeletonKind", "fixed form of kernels",
                  ["time_tile", "stream", "slide", "wavefront", "line_sweep"]>;

def GPUOpt_SkeletonAttr : GPUOpt_Attr<"Skeleton", "skeleton"> {
  let summary = "has a loop, with all that it holds, run by kernels of a fixed form";
  let description = [{
    The loops keep their sequential meaning, and the form is proved to keep it when they are
    emitted. `sizes` are those of a block's tile and `patch` those of a thread's part, outermost
    first, where 0 or an empty list leaves the choice to the compiler. `depth` is the number of
    steps in one launch, and `origin` the command that asked for it.
  }];
  let parameters = (ins EnumParameter<GPUOpt_SkeletonKind>:$kind, "::mlir::StringAttr":$kernel,
                        DefaultValuedParameter<"int64_t", "1">:$depth,
                        "::mlir::DenseI64ArrayAttr":$sizes, "::mlir::DenseI64ArrayAttr":$patch,
                        "::mlir::LocationAttr":$origin);
}

def GPUOpt_PermitAttr : GPUOpt_Attr<"Permit", "permit"> {
  let summary = "waives some of the dependences that one loop carries";
  let description = [{
    `loops` maps a statement's iterators to the indices of that loop (last) and of those around
    it, as they were when the permit was given. It covers the pairs of iterations that differ
    first in the last index, between statements whose permits have the same `id`. With
    `combining` it waives dependences between updates; without, those through indirect subscripts.

    With `scan`, `loops` has only the loops around. It covers the pairs that agree in all of them,
    between accesses that are marked `gpuopt.running` or `gpuopt.appends`.
  }];
  let parameters = (ins "int64_t":$id, "::mlir::StringAttr":$loops,
                        OptionalParameter<"::std::optional<::gpuopt::Combining>">:$combining,
                        "::mlir::LocationAttr":$origin);
}

def GPUOpt_Precision : GPUOpt_Enum<"Precision", "what the factors of a product are rounded to",
                                   ["native", "tf32", "tf32x3", "f16", "bf16"]>;

def GPUOpt_TensorizeAttr : GPUOpt_Attr<"Tensorize", "tensorize"> {
  let summary = "asks for a multiply-and-add on the matrix units";
  let description = [{
    The statement's loops on `ty` are the rows of a block's tile, those on `tx` its columns, and the
    innermost other loop is one slab of the sum. `warps` of the block share the tile, 0 leaving
    their number to the planner.
  }];
  let parameters = (ins
      DefaultValuedParameter<"::gpuopt::Precision", "::gpuopt::Precision::native">:$precision,
      DefaultValuedParameter<"int64_t", "0">:$warps, "::mlir::LocationAttr":$origin);
}

def GPUOpt_ProductAttr : GPUOpt_Attr<"Product", "product"> {
  let summary = "how the threads of a block together run a nest of one multiply-and-add";
  let description = [{
    The nest has `rows` loops over the rows of the tile, then `columns` loops, then those of the
    sum. `row_groups` times `column_groups` groups of threads each issue `instruction` for their
    part of the tile, from `stages` slabs of the factors in shared memory.

    If it `streams`, the sum is one slab, and the stages serve the iterations of the loop around the
    nest. If it `holds_left`, the left factor lies in registers as accumulators do, with the sum
    along the columns.
  }];
  let parameters = (ins "::mlir::StringAttr":$instruction,
      DefaultValuedParameter<"::gpuopt::Precision", "::gpuopt::Precision::native">:$precision,
      "int64_t":$rows, "int64_t":$columns, "int64_t":$row_groups, "int64_t":$column_groups,
      "int64_t":$stages, DefaultValuedParameter<"bool", "false">:$streams,
      DefaultValuedParameter<"bool", "false">:$holds_left);
}

def GPUOpt_TargetAttr : GPUOpt_Attr<"Target", "target"> {
  let summary = "what the kernel passes know of a chip";
  let parameters = (ins "::mlir::StringAttr":$name, EnumParameter<GPUOpt_Vendor>:$vendor,
                        "int64_t":$warp_size, "int64_t":$max_threads, "int64_t":$max_shared_bytes,
                        DefaultValuedParameter<"bool", "false">:$textures,
                        DefaultValuedParameter<"bool", "false">:$async_copies);
}

def GPUOpt_ParameterAttr : GPUOpt_Attr<"Parameter", "parameter"> {
  let summary = "one parameter of the C function";
  let description = [{ `declaration` is C, such as `const float A[m][n]`. }];
  let parameters = (ins "::mlir::StringAttr":$name, "::mlir::StringAttr":$declaration);
}

def GPUOpt_InterfaceAttr : GPUOpt_Attr<"Interface", "interface"> {
  let summary = "how C calls the function, as text";
  let description = [{
    This form is for IR that is stored or written by hand. It becomes `c.signature` when it is read.

    `prelude` is the C that `parameters` and `result` need before them: includes, typedefs,
    structs and `extern` declarations. `source` is the file that defines the function, and `flags`
    are the Clang arguments it was read with.
  }];
  let parameters = (ins "::mlir::StringAttr":$result,
                        "::mlir::ArrayAttr":$parameters,
                        OptionalParameter<"::mlir::StringAttr">:$prelude,
                        OptionalParameter<"::mlir::StringAttr">:$source,
                        OptionalParameter<"::mlir::ArrayAttr">:$flags,
                        DefaultValuedParameter<"bool", "false">:$cxx_linkage);
}

def GPUOpt_ArgumentAttr : GPUOpt_Attr<"Argument", "argument"> {
  let summary = "where an argument of the MLIR function comes from";
  let description = [{
    `value` is a C expression over the parameters: `n`, or `box.x` for a struct passed by value.
    A pointer has `element_bytes`, the size of its innermost element (a struct is one element).
    `is_result` marks the last pointer, through which the function returns its value.
  }];
  let parameters = (ins "::mlir::StringAttr":$value,
                        DefaultValuedParameter<"int64_t", "0">:$element_bytes,
                        DefaultValuedParameter<"bool", "false">:$is_result);
}

def GPUOpt_Evaluation : GPUOpt_Enum<"Evaluation", "how the stub finds an argument",
                                    ["loaded", "computed", "gathered", "first", "extent"]>;

def GPUOpt_OnEntryAttr : GPUOpt_Attr<"OnEntry", "on_entry"> {
  let summary = "how the stub evaluates an argument that no parameter holds";
  let description = [{
    `operands` are the numbers of earlier arguments, and the symbols of `formula`. Integers count as
    signed, and a pointer stands for its address.

    - `loaded`: it lies in memory, `formula` bytes past the first operand.
    - `computed`: it is the value of `formula`.
    - `gathered`: it points to the rows of a table of pointers, laid out as one array. The
      dimensions of `formula` choose a row, whose pointer lies `formula` bytes past the first
      operand. If that is gathered too, the leading dimensions choose its row.
    - `first`, `extent`: the least subscript, and the number of elements, of the dimension `formula`
      of the operand, which is gathered.

    ```mlir
    #gpuopt.on_entry<loaded [0, 1] affine_map<()[s0, s1] -> (s1 * 24 + 8)>>
    ```
  }];
  let parameters = (ins EnumParameter<GPUOpt_Evaluation>:$kind,
                        ArrayRefParameter<"int64_t">:$operands, "::mlir::AffineMapAttr":$formula);
  let assemblyFormat = "`<` $kind ` ` `[` $operands `]` $formula `>`";
}

def GPUOpt_SizeAttr : GPUOpt_Attr<"Size", "size"> {
  let summary = "a pointer's entry in a recipe's size table";
  let description = [{ `elements` is a C expression over the parameters. }];
  let parameters = (ins "::mlir::StringAttr":$elements, "::mlir::LocationAttr":$origin);
}

#endif
