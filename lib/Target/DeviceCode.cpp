#include "DeviceCode.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using namespace mlir;

namespace gpuopt::target {
namespace {

void initializeLLVM() {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
    // 32-bit addresses for shared, constant and local memory. LLVM has no other switch for it.
    llvm::cl::getRegisteredOptions().lookup("nvptx-short-ptr")->addOccurrence(0, "", "true");
  });
}

/// A profiler runs in another folder than the compiler did.
void makePathsAbsolute(ModuleOp module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](FileLineColRange place) -> Attribute {
    SmallString<128> path;
    if (llvm::sys::fs::real_path(place.getFilename().getValue(), path))
      return place;
    return FileLineColLoc::get(place.getContext(), path, place.getStartLine(),
                               place.getStartColumn());
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/false, /*replaceLocs=*/true);
}

/// The kernels in a module of their own, which states its data layout.
OwningOpRef<ModuleOp> extract(gpu::GPUModuleOp source, const llvm::TargetMachine &machine,
                              EmitOptions options, ArrayRef<Operation *> part) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(source.getLoc());
  auto b = OpBuilder::atBlockEnd(module->getBody());
  (*module)->setAttr(LLVM::LLVMDialect::getDataLayoutAttrName(),
                     b.getStringAttr(machine.createDataLayout().getStringRepresentation()));
  (*module)->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                     b.getStringAttr(machine.getTargetTriple().str()));
  for (Operation &op : source.getOps()) {
    if (!isa<LLVM::LLVMDialect>(op.getDialect())) {
      emitError(op.getLoc(), "this kernel module is not lowered yet; run --gpuopt-lower on it");
      return nullptr;
    }
    if (part.empty() || llvm::is_contained(part, &op))
      b.clone(op)->removeAttr(gpu::GPUDialect::getKernelFuncAttrName());
  }
  if (!options.lineInfo)
    return module;

  makePathsAbsolute(*module);
  // The pass gives a file to ops alone, so a phi would have its C's line in the kernel's recipe.
  module->walk([](Block *block) {
    for (BlockArgument argument : block->getArguments())
      argument.setLoc(UnknownLoc::get(argument.getContext()));
  });
  // Anything more than directives would make ptxas compile for a debugger.
  PassManager passes(source.getContext());
  passes.addPass(LLVM::createDIScopeForLLVMFuncOpPass(
      {machine.getTargetTriple().isNVPTX() ? LLVM::DIEmissionKind::DebugDirectivesOnly
                                           : LLVM::DIEmissionKind::LineTablesOnly}));
  return succeeded(passes.run(*module)) ? std::move(module) : nullptr;
}

/// LLVM selects a minimum for `x < 0 ? x : 0`, and a GPU's minimum of -0 and 0 is -0. So choices
/// between a compared number and a zero are made on their bits, except for `x > 0 ? x : 0`.
void keepSignsOfZeros(llvm::Function &function) {
  using namespace llvm::PatternMatch;
  for (llvm::Instruction &op : llvm::make_early_inc_range(llvm::instructions(function))) {
    llvm::Value *x = nullptr;
    if (!match(&op, m_c_Select(m_AnyZeroFP(), m_Value(x))))
      continue;
    llvm::Value *test = op.getOperand(0);
    if (!match(test, m_FCmp(m_Specific(x), m_AnyZeroFP())) ||
        match(&op, m_Select(m_SpecificFCmp(llvm::FCmpInst::FCMP_OGT, m_Value(), m_Value()),
                            m_Value(), m_PosZeroFP())))
      continue;
    llvm::IRBuilder<> builder(&op);
    llvm::Type *type = op.getType();
    llvm::Type *bits = type->getWithNewType(builder.getIntNTy(type->getScalarSizeInBits()));
    llvm::Value *ifTrue = builder.CreateBitCast(op.getOperand(1), bits);
    llvm::Value *ifFalse = builder.CreateBitCast(op.getOperand(2), bits);
    op.replaceAllUsesWith(builder.CreateBitCast(builder.CreateSelect(test, ifTrue, ifFalse), type));
    op.eraseFromParent();
  }
}

} // namespace

/// Hand-written IR can describe a chip that does not exist, and LLVM then emits no code for it.
static bool isRealChip(TargetAttr target, Location location) {
  llvm::Expected<TargetAttr> real = parseTarget(target.getContext(), target.getName());
  if (!real) {
    emitError(location, llvm::toString(real.takeError()));
    return false;
  }
  bool hasWarpSize = target.getWarpSize() == real->getWarpSize() ||
                     (target.getWarpSize() == 64 && real->getVendor() == Vendor::amd);
  if (real->getVendor() == target.getVendor() && hasWarpSize)
    return true;
  emitError(location) << "target " << target.getName().getValue()
                      << " has vendor = " << stringifyVendor(real->getVendor())
                      << " and warp_size = " << real->getWarpSize() << "; correct the "
                      << attr::target << " attribute";
  return false;
}

TargetAttr getTarget(gpu::GPUModuleOp module, Vendor vendor, StringRef output) {
  auto target = module->getAttrOfType<TargetAttr>(attr::target);
  if (target && target.getVendor() == vendor)
    return isRealChip(target, module.getLoc()) ? target : nullptr;
  emitError(module.getLoc()) << output << " needs kernels lowered for a target of vendor '"
                             << stringifyVendor(vendor) << "', and these are for "
                             << (target ? target.getName().getValue() : "none");
  return nullptr;
}

Compilation::Compilation(Location location) : location(location) {
  context.setDiscardValueNames(true);
  // LLVM's own handler would end the process.
  context.setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo *info, void *opaque) {
        if (info->getSeverity() != llvm::DS_Error)
          return;
        std::string text;
        llvm::raw_string_ostream stream(text);
        llvm::DiagnosticPrinterRawOStream printer(stream);
        info->print(printer);
        auto *self = static_cast<Compilation *>(opaque);
        emitError(self->location, text);
        self->hadError = true;
      },
      this, /*RespectFilters=*/true);
}

std::unique_ptr<Compilation> Compilation::create(gpu::GPUModuleOp source, const Machine &machine,
                                                 EmitOptions options, ArrayRef<Operation *> part) {
  initializeLLVM();
  std::string error;
  llvm::Triple triple(machine.triple);
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target) {
    emitError(source.getLoc(), error);
    return nullptr;
  }
  std::unique_ptr<Compilation> compilation(new Compilation(source.getLoc()));
  compilation->optimization = machine.optimization;
  compilation->machine.reset(target->createTargetMachine(
      triple, machine.cpu, machine.features, {}, llvm::Reloc::PIC_, std::nullopt,
      static_cast<llvm::CodeGenOptLevel>(machine.optimization)));
  OwningOpRef<ModuleOp> kernels = extract(source, *compilation->machine, options, part);
  if (kernels)
    compilation->module = translateModuleToLLVMIR(*kernels, compilation->context, "gpuopt");
  return compilation->module ? std::move(compilation) : nullptr;
}

const llvm::Function *Compilation::findUndefined() const {
  for (const llvm::Function &function : *module)
    // NVPTX answers __nvvm_reflect itself.
    if (function.isDeclaration() && !function.isIntrinsic() && !function.use_empty() &&
        function.getName() != "__nvvm_reflect")
      return &function;
  return nullptr;
}

LogicalResult Compilation::linkLibrary(StringRef path) {
  llvm::SMDiagnostic error;
  std::unique_ptr<llvm::Module> library = llvm::getLazyIRFileModule(path, error, context);
  if (!library)
    return emitError(location) << "cannot read " << path << ": " << error.getMessage();
  library->setTargetTriple(module->getTargetTriple());
  library->setDataLayout(module->getDataLayout());
  auto hide = [](llvm::Module &linked, const llvm::StringSet<> &imported) {
    for (StringRef name : imported.keys())
      if (llvm::GlobalValue *value = linked.getNamedValue(name); value && !value->isDeclaration())
        value->setLinkage(llvm::GlobalValue::InternalLinkage);
  };
  if (llvm::Linker::linkModules(*module, std::move(library), llvm::Linker::LinkOnlyNeeded, hide))
    return failure();
  if (const llvm::Function *missing = findUndefined())
    return emitError(location) << "the GPU's math library, " << path << ", has no function "
                               << missing->getName();
  return success();
}

FailureOr<std::string> Compilation::finish(llvm::CodeGenFileType type) {
  if (llvm::Error error = makeOptimizingTransformer(optimization, 0, machine.get())(module.get()))
    return emitError(location, toString(std::move(error)));
  llvm::for_each(*module, keepSignsOfZeros);
  SmallString<0> code;
  {
    llvm::raw_svector_ostream stream(code);
    llvm::legacy::PassManager passes;
    if (machine->addPassesToEmitFile(passes, stream, nullptr, type))
      return emitError(location, "LLVM cannot write code for this target");
    passes.run(*module);
  }
  if (hadError)
    return failure();
  return std::string(code);
}

FailureOr<std::string> runTool(Location location, StringRef program, ArrayRef<StringRef> arguments,
                               StringRef input, std::string *log) {
  enum : uint8_t { In, Out, Log, Count };
  std::array<SmallString<128>, Count> paths;
  std::array<llvm::FileRemover, Count> removers;
  for (auto [path, remover] : llvm::zip_equal(paths, removers)) {
    if (std::error_code error = llvm::sys::fs::createTemporaryFile("gpuopt", "", path))
      return emitError(location) << "cannot create a temporary file: " << error.message();
    remover.setFile(path);
  }
  if (llvm::Error error = llvm::writeToOutput(paths[In], [&](raw_ostream &stream) {
        stream << input;
        return llvm::Error::success();
      }))
    return emitError(location, toString(std::move(error)));

  SmallVector<StringRef> command{program};
  llvm::append_range(command, arguments);
  command.append({paths[In], "-o", paths[Out]});
  std::string reason;
  int status = llvm::sys::ExecuteAndWait(program, command, std::nullopt,
                                         {std::nullopt, paths[Log], paths[Log]}, 0, 0, &reason);
  auto output = llvm::MemoryBuffer::getFile(paths[status == 0 ? Out : Log]);
  if (!output)
    return emitError(location) << program << " wrote nothing: " << output.getError().message();
  if (status != 0)
    return emitError(location) << program << " failed: " << reason << (*output)->getBuffer().trim();
  if (auto printed = llvm::MemoryBuffer::getFile(paths[Log]); log && printed)
    *log = (*printed)->getBuffer();
  return (*output)->getBuffer().str();
}

} // namespace gpuopt::target
