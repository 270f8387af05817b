#ifndef GPUOPT_DIALECT_GPUOPTBASE_TD
#define GPUOPT_DIALECT_GPUOPTBASE_TD

include "gpuopt/Dialect/Discardable.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def GPUOpt_Dialect : Dialect {
  let name = "gpuopt";
  let cppNamespace = "::gpuopt";
  let summary = "Loop nests with their schedules, and the GPU programs made from them";
  let description = !strconcat([{
    The ops fall into three groups. *Program* ops describe a function's arrays and what its host
    code must check and copy. *Nest* ops hold the statements and their schedule. *Kernel* ops
    cover what the upstream `gpu`, `scf` and `memref` dialects lack.

    Sets and functions are strings in isl notation. A nest's parameters appear in them by name.

    The stages also leave these attributes on ops and arguments. The verifier rejects any other
    whose name begins with `gpuopt.`, and any of these with another type or in another place.

    }], GPUOpt_DiscardableRows);
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::memref::MemRefDialect"];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let extraClassDeclaration = [{
    struct AttrNames {
  }] # !interleave(!foreach(entry, GPUOpt_Discardables, entry.declaration), "\n") # [{
    };

  private:
    void registerAttributes();
    void registerProgramOps();
    void registerNestOps();
    void registerKernelOps();
  }];
}

class GPUOpt_Op<string mnemonic, list<Trait> traits = []> : Op<GPUOpt_Dialect, mnemonic, traits>;

class GPUOpt_Attr<string name, string attrMnemonic> : AttrDef<GPUOpt_Dialect, name> {
  let mnemonic = attrMnemonic;
  let assemblyFormat = "`<` struct(params) `>`";
}

class GPUOpt_Enum<string name, string summary, list<string> cases>
    : I32EnumAttr<name, summary,
                  !foreach(i, !range(cases), I32EnumAttrCase<cases[i], i>)> {
  let cppNamespace = "::gpuopt";
}

def GPUOpt_OnHost : PredOpTrait<"it is outside all kernels", CPred<"::gpuopt::isOnHost(&$_op)">>;

// What a C pointer points to.
def GPUOpt_Bytes : MemRefRankOf<[I8], [1]>;

#endif
