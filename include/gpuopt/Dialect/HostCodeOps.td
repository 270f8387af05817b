#ifndef GPUOPT_DIALECT_HOSTCODEOPS_TD
#define GPUOPT_DIALECT_HOSTCODEOPS_TD

include "gpuopt/Dialect/GPUOptBase.td"

def GPUOpt_Causes
    : TypedArrayAttrBase<Attr<CPred<"::llvm::isa<::mlir::NameLoc>($_self)">>, "named locations">;

def GPUOpt_HostCodeOp
    : GPUOpt_Op<"host_code", [NoTerminator, SingleBlock, HasParent<"::mlir::ModuleOp">]> {
  let summary = "the C around the regions of a module";
  let description = [{
    Clang compiles `source` with `flags`, after the texts of the `gpuopt.region` ops have been put
    around the statements that they name. `declarations` go before the file and `definitions` after
    it. With `keeps_file` the result takes the place of the file's object. Otherwise it is a library
    of the one entry, which the module declares as a `func.func`.

    `outer_loops` are the host's loops that hold regions, and `host_nests` those that hold none.
    Each is a location, named by the cause.
  }];
  let arguments = (ins StrAttr:$source, StrArrayAttr:$flags, StrArrayAttr:$declarations,
                       StrArrayAttr:$definitions, UnitAttr:$keeps_file,
                       OptionalAttr<GPUOpt_Causes>:$outer_loops,
                       OptionalAttr<GPUOpt_Causes>:$host_nests);
  let regions = (region SizedRegion<1>:$content);
  let assemblyFormat = "$source attr-dict-with-keyword $content";
}

def GPUOpt_HostFunctionOp
    : GPUOpt_Op<"host_function", [NoTerminator, SingleBlock, HasParent<"HostCodeOp">]> {
  let summary = "a C function that holds regions, or calls one that does";
  let description = [{
    Its body begins at the byte `body_offset` of `file`, whose text has the hash `digest`. Regions
    run on the device only during a call of an `entry`. Statements that the function includes from
    another file have an op of their own, with a `body_offset` of 0.

    One text may stand for several functions. If the file is included more than once, `inclusion`
    says which time is meant, from 1. In a template, `instance` is the `__PRETTY_FUNCTION__` of the
    one that is meant, which gets its own copy of the body, from `body_line` up to the byte
    `body_end`.
  }];
  let arguments = (ins StrAttr:$function, StrAttr:$file, I64Attr:$digest, I64Attr:$body_offset,
                       UnitAttr:$entry, DefaultValuedAttr<I64Attr, "0">:$inclusion,
                       DefaultValuedStrAttr<StrAttr, "">:$instance,
                       DefaultValuedAttr<I64Attr, "0">:$body_line,
                       DefaultValuedAttr<I64Attr, "0">:$body_end);
  let regions = (region SizedRegion<1>:$content);
  let assemblyFormat = "$function attr-dict-with-keyword $content";
}

def GPUOpt_RegionOp : GPUOpt_Op<"region", [HasParent<"HostFunctionOp">]> {
  let summary = "a run of statements that a function of the module computes";
  let description = [{
    `opening` goes before the byte `begin` of the file, and `closing` before `end`. Together they
    call the stub of `callee`, and run the statements themselves if that asks for it. The numbers of
    the statements begin at `first_statement`, and with `in_loop` those outside the region's own
    loops have one too. A `speculative` region leaves out branches that report an error, and its
    statements run as C if one of those is taken.
  }];
  let arguments = (ins StrAttr:$callee, I64Attr:$begin, I64Attr:$end, StrAttr:$opening,
                       StrAttr:$closing, I64Attr:$first_statement, UnitAttr:$in_loop,
                       UnitAttr:$speculative);
  let assemblyFormat = "$callee attr-dict";
}

def GPUOpt_WorkOp : GPUOpt_Op<"work"> {
  let summary = "about how many iterations a region has";
  let description = [{
    A region that is run again and again with little work is left to the CPU. The op stands in the
    prologue. Without one, the region always runs on the device.
  }];
  let arguments = (ins F64:$iterations);
  let assemblyFormat = "$iterations attr-dict";
}

def GPUOpt_SerialWorkOp : GPUOpt_Op<"serial_work"> {
  let summary = "about how many of all iterations run in one thread";
  let description = [{
    A call with host pointers runs the C instead, if that thread would take longer than the CPU
    takes for all of them. The op stands in the prologue.
  }];
  let arguments = (ins F64:$serial, F64:$all);
  let assemblyFormat = "$serial `of` $all attr-dict";
}

#endif
