#ifndef GPUOPT_DIALECT_KERNELOPS_TD
#define GPUOPT_DIALECT_KERNELOPS_TD

include "gpuopt/Dialect/Attributes.td"

defvar GPUOpt_Alignment = ConfinedAttr<I64Attr, [IntPositivePowerOf2]>;
defvar GPUOpt_Scalar = AnyTypeOf<[AnySignlessInteger, Index, AnyFloat]>;
defvar GPUOpt_Number = AnyTypeOf<[GPUOpt_Scalar, AnyComplex]>;
defvar GPUOpt_Stored = AnyTypeOf<[GPUOpt_Number, FixedVectorOfRankAndType<[1], [GPUOpt_Scalar]>],
                                 "number or vector of scalars">;

def GPUOpt_CombineOp : GPUOpt_Op<"combine", [IsolatedFromAbove, SingleBlock,
    RangedTypesMatchWith<"results are a tuple like the operands", "values", "results",
                         "::llvm::make_range($_self.begin(), $_self.end())">]> {
  let summary = "combines one tuple from each of a group of threads";
  let description = [{
    Threads are numbered with x fastest. A group's numbers differ only in the digit
    `(number / stride) % size`, and the thread whose digit is 0 gets the result. All threads of
    the block run the op together. The order of combining is the same on every run.

    If the block consists of whole warps and the group is one of them (`stride` is 1 and `size` is
    the warp's), every lane gets the result.

    The region is the combiner: it makes one tuple of two, is associative and commutative, and has
    no effects. The members of a tuple are integers and reals.

    ```mlir
    %r:2 = gpuopt.combine %most, %seen stride 1 size 32 : f32, i32 {
    ^bb0(%a: f32, %s: i32, %b: f32, %t: i32):
      %0 = arith.maxnumf %a, %b : f32
      %1 = arith.ori %s, %t : i32
      gpuopt.combined %0, %1 : f32, i32
    }
    ```
  }];
  let arguments = (ins Variadic<GPUOpt_Scalar>:$values, ConfinedAttr<I64Attr, [IntPositive]>:$stride,
                       ConfinedAttr<I64Attr, [IntPositive]>:$size);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$combiner);
  let assemblyFormat = [{
    $values `stride` $stride `size` $size attr-dict `:` type($values) $combiner
  }];
  let hasRegionVerifier = 1;
}

def GPUOpt_CombinedOp : GPUOpt_Op<"combined", [Pure, Terminator, HasParent<"CombineOp">]> {
  let summary = "gives a combiner its result";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

def GPUOpt_UpdateOp : GPUOpt_Op<"update"> {
  let summary = "atomically joins a term to an element of an array";
  let description = [{
    `old` is what the element held. A real term may be wider than the element, if there is an
    `old`: the element is then widened, and the result rounded.
  }];
  let arguments = (ins GPUOpt_UpdateAttr:$update, GPUOpt_Number:$value,
                       Arg<AnyMemRef, "", [MemRead, MemWrite]>:$array, Variadic<Index>:$indices);
  let results = (outs Optional<AnyType>:$old);
  let assemblyFormat = [{
    custom<Update>($update) $value `,` $array `[` $indices `]` attr-dict `:` type($value) `,`
    type($array) (`->` type($old)^)?
  }];
  let hasVerifier = 1;
}

def GPUOpt_ReadOp : GPUOpt_Op<"read"> {
  let summary = "reads a scalar or a vector at a byte offset";
  let description = [{
    `memory` is global or on-chip, by its memory space. The offset may be negative. The address
    must be a multiple of `align`.
  }];
  let arguments = (ins Arg<GPUOpt_Bytes, "", [MemRead]>:$memory, Index:$offset,
                       GPUOpt_Alignment:$align);
  let results = (outs GPUOpt_Stored:$value);
  let assemblyFormat = [{
    $memory `[` $offset `]` `align` $align attr-dict `:` type($memory) `,` type($value)
  }];
}

def GPUOpt_WriteOp : GPUOpt_Op<"write"> {
  let summary = "writes a scalar or a vector at a byte offset";
  let arguments = (ins GPUOpt_Stored:$value, Arg<GPUOpt_Bytes, "", [MemWrite]>:$memory,
                       Index:$offset, GPUOpt_Alignment:$align);
  let assemblyFormat = [{
    $value `,` $memory `[` $offset `]` `align` $align attr-dict `:` type($memory) `,` type($value)
  }];
}

def GPUOpt_AtomicOp : GPUOpt_Op<"atomic"> {
  let summary = "a `gpuopt.update` of the integer or the real at a byte offset";
  let arguments = (ins GPUOpt_UpdateAttr:$update, GPUOpt_Scalar:$value,
                       Arg<GPUOpt_Bytes, "", [MemRead, MemWrite]>:$memory, Index:$offset);
  let results = (outs Optional<AnyType>:$old);
  let assemblyFormat = [{
    custom<Update>($update) $value `,` $memory `[` $offset `]` attr-dict `:` type($memory) `,`
    type($value) (`->` type($old)^)?
  }];
  let extraClassDeclaration = [{
    ::mlir::Type getElementType() { return (getOld() ? getOld() : getValue()).getType(); }
  }];
  let hasVerifier = 1;
}

def GPUOpt_FitsConstantOp : GPUOpt_Op<"fits_constant", [Pure, GPUOpt_OnHost]> {
  let summary = "asks on the host whether an array can be copied to constant memory";
  let description = [{
    True if the `gpuopt.range`s of the pointer `base` lie in the `bytes` bytes that start at offset
    `first`, and this call can copy them safely. The answer stays the same during a call.
  }];
  let arguments = (ins GPUOpt_Bytes:$base, I64Attr:$first,
                       ConfinedAttr<I64Attr, [IntNonNegative]>:$bytes);
  let results = (outs I1:$result);
  let assemblyFormat = "$base `from` $first `bytes` $bytes attr-dict `:` type($base)";
}

def GPUOpt_CopyOp : GPUOpt_Op<"copy"> {
  let summary = "starts to copy 4, 8 or 16 aligned bytes from global to shared memory";
  let description = [{ The thread may rely on them once a `gpuopt.await` has covered the copy. }];
  let arguments = (ins I64Attr:$bytes, Arg<GPUOpt_Bytes, "", [MemRead]>:$source,
                       Index:$source_offset, Arg<GPUOpt_Bytes, "", [MemWrite]>:$memory,
                       Index:$offset);
  let assemblyFormat = [{
    $bytes `from` $source `[` $source_offset `]` `to` $memory `[` $offset `]` attr-dict `:`
    type($source) `,` type($memory)
  }];
  let hasVerifier = 1;
}

def GPUOpt_AwaitOp : GPUOpt_Op<"await"> {
  let summary = "waits for this thread's copies, apart from the newest";
  let description = [{
    The copies started since the last await form a group. All but the `pending` newest groups are
    complete afterwards. Until `gpuopt-start-copies` has run, `buffers` are the shared buffers whose
    writes may become such copies.
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative]>:$pending, Variadic<AnyMemRef>:$buffers);
  let assemblyFormat = "$pending (`(` $buffers^ `:` type($buffers) `)`)? attr-dict";
}

#endif
