#ifndef GPUOPT_DIALECT_NESTOPS_TD
#define GPUOPT_DIALECT_NESTOPS_TD

include "gpuopt/Dialect/Attributes.td"

class GPUOpt_TreeOp<string mnemonic, list<Trait> traits = []>
    : GPUOpt_Op<mnemonic, !listconcat(traits, [NoTerminator, SingleBlock])> {
  let regions = (region SizedRegion<1>:$region);
  let hasVerifier = 1;
}

defvar GPUOpt_InTree = ParentOneOf<["NestOp", "LoopOp", "KernelOp"]>;

def GPUOpt_NestOp : GPUOpt_TreeOp<"nest", [NoRegionArguments]> {
  let summary = "the statements of a function, with their schedule";
  let description = [{
    The region holds the `gpuopt.bound` ops, then a tree of loops whose leaves are statements.
    The tree alone says in which order they run. `names` are the names that sets and functions
    use for `parameters`, and `context` is what is known of them. `illegal_since` is the command
    since which the schedule has broken a dependence.

    ```mlir
    gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
      gpuopt.loop "i" {
        gpuopt.statement [0] domain "[n] -> { [i] : 0 <= i < n }"
            order "{ [i] -> [0, i, 0] }" schedule "{ [i] -> [(i)] }" {
        ^bb0(%i: index):
          %0 = gpuopt.load %x "{ [i] -> [(i)] }" : memref<?xf32>
          gpuopt.store %0, %y "{ [i] -> [(i + 1)] }" : memref<?xf32>
        }
      }
    }
    ```
  }];
  let arguments = (ins StrArrayAttr:$names, Variadic<Index>:$parameters, StrAttr:$context_set,
                       OptionalAttr<LocationAttr>:$illegal_since);
  let assemblyFormat = [{
    $names ` ` `(` $parameters `)` `context` $context_set attr-dict-with-keyword $region
  }];
}

def GPUOpt_LoopOp : GPUOpt_TreeOp<"loop", [NoRegionArguments, GPUOpt_InTree]> {
  let summary = "a named loop without bounds";
  let description = [{
    It visits, in increasing order, every value that the schedules of the statements inside give
    to its index. The other attributes take effect when the nest is lowered:

    - `mapping` spreads the iterations over blocks or threads.
    - `stages` keep arrays in on-chip memory while the whole loop runs.
    - `unroll` repeats the body that many times, 0 meaning fully. It never reorders anything.
    - `vectorize` unrolls fully and merges neighbouring accesses.
    - `pipeline` gives the shared stages inside that many buffers.
    - `extent`, set by `gpuopt-normalize-loops`, says that the index stays in `[0, extent)`.
  }];
  let arguments = (ins StrAttr:$name, OptionalAttr<GPUOpt_MappingAttr>:$mapping,
                       OptionalAttr<TypedArrayAttrBase<GPUOpt_StageAttr, "stages">>:$stages,
                       OptionalAttr<I64Attr>:$unroll, UnitAttr:$vectorize,
                       OptionalAttr<I64Attr>:$pipeline, OptionalAttr<I64Attr>:$extent);
  let assemblyFormat = "$name attr-dict-with-keyword $region";
  let builders = [OpBuilder<(ins "::llvm::StringRef":$name)>];
}

def GPUOpt_StatementOp : GPUOpt_TreeOp<"statement", [GPUOpt_InTree]> {
  let summary = "code that runs once for each point of a domain";
  let description = [{
    The block arguments are the iterators, which are the dimensions of `domain`. `schedule` gives
    the index of each enclosing loop, outermost first, and is one-to-one on the domain. `order` is
    the original time of an iteration, compared lexicographically with zeros appended; statements
    that lowering makes have none, and those of a planned nest keep it as `source_order`, a function
    of their block arguments, if they have permits. `numbers` are what recipes call it, and `text` is its C.

    The body reaches arrays only through `gpuopt.load` and `gpuopt.store`. It may use values
    from outside the nest, and hold its own control flow and `memref.alloca`s.
  }];
  let arguments = (ins DenseI64ArrayAttr:$numbers, StrAttr:$domain, OptionalAttr<StrAttr>:$order,
                       StrAttr:$schedule, OptionalAttr<StrArrayAttr>:$text,
                       OptionalAttr<TypedArrayAttrBase<GPUOpt_PermitAttr, "permits">>:$permits,
                       OptionalAttr<StrAttr>:$source_order);
  let builders = [
    OpBuilder<(ins "::llvm::ArrayRef<int64_t>":$numbers, "::llvm::StringRef":$domain,
                   "::mlir::StringAttr":$order, "::llvm::StringRef":$schedule,
                   "::mlir::ArrayAttr":$text, "::mlir::ArrayAttr":$permits), [{
      build($_builder, $_state, numbers, domain, order, schedule, text, permits, nullptr);
    }]>
  ];
  let assemblyFormat = [{
    $numbers `domain` $domain (`order` $order^)? `schedule` $schedule attr-dict-with-keyword
    $region
  }];
}

def GPUOpt_BoundOp : GPUOpt_Op<"bound", [SingleBlock, HasParent<"NestOp">]> {
  let summary = "a loop length that is known only inside the nest";
  let description = [{
    It defines a further parameter, `name`, which has a value of its own for each point of
    `domain`. A statement or bound whose domain uses the parameter begins with the same iterators.
    The body reads only arrays that the function never writes, and only at points of `domain`.
    It may yield further values, which only `gpuopt.bound_values` sees.

    ```mlir
    gpuopt.bound "p_count" domain "[n] -> { [i] : 0 <= i < n }" {
    ^bb0(%i: index):
      ...
      gpuopt.yield %length
    }
    ```
  }];
  let arguments = (ins StrAttr:$name, StrAttr:$domain);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$name `domain` $domain attr-dict-with-keyword $region";
  let hasVerifier = 1;
}

def GPUOpt_YieldOp : GPUOpt_Op<"yield", [Pure, Terminator, ParentOneOf<["BoundOp", "SeekOp"]>]> {
  let summary = "gives a bound its values, or a row its length";
  let arguments = (ins Variadic<Index>:$values);
  let assemblyFormat = "$values attr-dict";
  let hasVerifier = 1;
}

def GPUOpt_BoundValuesOp : GPUOpt_Op<"bound_values", [NoMemoryEffect]> {
  let summary = "what a bound yields for this iteration of a statement, or of a later bound";
  let description = [{ `iterators` are those on which the values depend. }];
  let arguments = (ins StrAttr:$bound, Variadic<Index>:$iterators);
  let results = (outs Variadic<Index>:$values);
  let assemblyFormat = "$bound ` ` `(` $iterators `)` attr-dict `:` type($values)";
  let hasVerifier = 1;
}

def GPUOpt_SeekOp : GPUOpt_Op<"seek", [SingleBlock, RecursiveMemoryEffects, HasParent<"BoundOp">]> {
  let summary = "finds a position in rows that are laid end to end";
  let description = [{
    The rows are numbered from `first`. The region gives a row's length, which is not negative, and
    depends only on the row and on `keys`. The results are the row that holds `position`, which must
    exist, and the offset in it. A thread goes on from its previous search where it can.

    ```mlir
    %row, %offset = gpuopt.seek %position from %first (%key) {
    ^bb0(%r: index):
      ...
      gpuopt.yield %length
    }
    ```
  }];
  let arguments = (ins Index:$position, Index:$first, Variadic<Index>:$keys);
  let results = (outs Index:$row, Index:$offset);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$position `from` $first ` ` `(` $keys `)` attr-dict-with-keyword $region";
  let hasVerifier = 1;
}

class GPUOpt_AccessOp<string mnemonic> : GPUOpt_Op<mnemonic> {
  dag access = (ins StrAttr:$subscripts, Variadic<Index>:$indirect,
                    DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$indirect_dims,
                    UnitAttr:$conditional, OptionalAttr<GPUOpt_UpdateAttr>:$update);
  string accessFormat = [{
    $array $subscripts (`indirect` $indirect_dims `(` $indirect^ `)`)?
    (`update` custom<Update>($update)^)? attr-dict `:` custom<AccessType>(type($array), type($value))
  }];
  let hasVerifier = 1;
}

def GPUOpt_LoadOp : GPUOpt_AccessOp<"load"> {
  let summary = "reads an element inside a statement or bound";
  let description = [{
    `subscripts` is a function of the iterators, defined at least wherever the op runs. The op
    runs wherever it is defined, unless it is `conditional`. In `indirect_dims` the function is
    ignored, and `indirect` gives the subscript, which may be anything.

    `update` pairs it with a store to the same element that writes `old OP x`, where `old` is the
    loaded value and has no other effect.
  }];
  let arguments = !con((ins Arg<AnyMemRef, "", [MemRead]>:$array), access);
  let results = (outs AnyType:$value);
  let assemblyFormat = accessFormat;
}

def GPUOpt_StoreOp : GPUOpt_AccessOp<"store"> {
  let summary = "writes an element inside a statement";
  let description = [{
    The attributes are those of `gpuopt.load`. An `atomic` one has no load, and is a
    `gpuopt.update` with the term `value`.
  }];
  let arguments = !con((ins AnyType:$value, Arg<AnyMemRef, "", [MemWrite]>:$array), access,
                       (ins UnitAttr:$atomic));
  let results = (outs Optional<AnyType>:$old);
  let assemblyFormat = "$value `,`" # accessFormat # "(`->` type($old)^)?";
  let builders = [
    OpBuilder<(ins "::mlir::Value":$value, "::mlir::Value":$array, "::llvm::StringRef":$subscripts,
                   "::mlir::ValueRange":$indirect, "::llvm::ArrayRef<int64_t>":$indirectDims,
                   "bool":$conditional, "::gpuopt::UpdateAttr":$update, "bool":$atomic), [{
      build($_builder, $_state, ::mlir::Type(), value, array, subscripts, indirect, indirectDims,
            conditional, update, atomic);
    }]>
  ];
}

def GPUOpt_KernelOp : GPUOpt_TreeOp<"kernel", [NoRegionArguments, GPUOpt_InTree]> {
  let summary = "the part of a nest that one launch runs";
  let description = [{
    Loops around it run on the host. It holds its buffers, then its block loops and its thread
    loops perfectly nested, and within those what each thread does.
  }];
  let arguments = (ins StrAttr:$name);
  let assemblyFormat = "$name attr-dict-with-keyword $region";
}

def GPUOpt_BufferOp : GPUOpt_Op<"buffer", [HasParent<"KernelOp">]> {
  let summary = "on-chip memory of each block (`shared`) or each thread (`registers`)";
  let arguments = (ins StrAttr:$name, GPUOpt_Memory:$memory);
  let results = (outs Res<AnyStaticShapeMemRef, "", [MemAlloc]>:$result);
  let assemblyFormat = "$name `in` $memory attr-dict `:` type($result)";
}

def GPUOpt_BarrierOp : GPUOpt_Op<"barrier", [GPUOpt_InTree]> {
  let summary = "waits for all threads of the block";
  let assemblyFormat = "attr-dict";
}

#endif
