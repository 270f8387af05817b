// Builds a function's libraries: it compiles the stub, the original and the device code, links
// them, and puts the products in the place of the last build's.

#include "Archive.h"
#include "Depfile.h"
#include "HostProgram.h"
#include "LocalMemory.h"
#include "Modules.h"
#include "Names.h"
#include "Original.h"
#include "gpuopt/Driver/Build.h"
#include "gpuopt/Driver/HostLibraries.h"
#include "gpuopt/Limits/Watch.h"
#include "gpuopt/Support/Hosts.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace gpuopt;

namespace {

class LibraryBuilder {
public:
  LibraryBuilder(Workspace &workspace, Stub &stub, ArrayRef<KernelOutline> outlines)
      : workspace(workspace), stub(stub), outlines(outlines) {}

  /// Makes the objects, which one of the next two then joins.
  LogicalResult build(ModuleOp module, EmitOptions options);
  LogicalResult link();
  FailureOr<std::string> linkObject();
  LogicalResult addProduct(const Twine &name, StringRef contents);

  /// The files of the workspace that the user gets.
  SmallVector<std::string> products;
  bool reportsLaunches = false, makesArchive = true, standsAlone = false;

private:
  LogicalResult addImage(TargetAttr target, StringRef kind, const FailureOr<std::string> &code);
  LogicalResult addDeviceCode(gpu::GPUModuleOp kernels, TargetAttr target, EmitOptions options);
  std::string newObject(const Twine &name);
  Job compile(StringRef source, ArrayRef<std::string> flags);
  LogicalResult blameSizeEntry();

  Workspace &workspace;
  Stub &stub;
  ArrayRef<KernelOutline> outlines;
  SmallVector<std::string> objects;
  /// C that defines the symbols of the device code.
  std::string images;
};

} // namespace

LogicalResult LibraryBuilder::addProduct(const Twine &name, StringRef contents) {
  products.push_back(name.str());
  return workspace.write(name, contents);
}

std::string LibraryBuilder::newObject(const Twine &name) {
  return objects.emplace_back(workspace.path(name + ".o"));
}

LogicalResult LibraryBuilder::addImage(TargetAttr target, StringRef kind,
                                       const FailureOr<std::string> &code) {
  if (failed(code))
    return failure();
  std::string name = llvm::formatv("{0}.{1}.{2}", stub.name, target.getName().getValue(), kind);
  // The driver takes PTX as a string, hence the last byte.
  images += "alignas(16) const unsigned char " + imageSymbol(target, kind) + "[] = {\n#embed \"" +
            name + "\" suffix(,)\n0};\n";
  return addProduct(name, *code);
}

LogicalResult LibraryBuilder::addDeviceCode(gpu::GPUModuleOp kernels, TargetAttr target,
                                            EmitOptions options) {
  if (target.getVendor() == Vendor::amd) {
    FailureOr<std::string> hsaco = emitHsaco(kernels, options);
    if (failed(addImage(target, "hsaco", hsaco)))
      return failure();
    remarkOnLocalMemory(kernels, outlines, resourcesInHsaco(*hsaco));
    return success();
  }
  if (target.getVendor() == Vendor::nvidia) {
    FailureOr<std::string> ptx = emitPTX(kernels, options);
    std::string report;
    if (failed(addImage(target, "ptx", ptx)) ||
        failed(addImage(target, "cubin", emitCubin(kernels, *ptx, options, &report))))
      return failure();
    remarkOnLocalMemory(kernels, outlines, resourcesInReport(report));
    return success();
  }
  remarkOnLocalMemory(kernels, outlines, {});
  std::string symbol = imageSymbol(target, "module");
  kernels->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                   StringAttr::get(kernels.getContext(), tripleOf(workspace.host)));
  FailureOr<std::string> object = emitSimulatorObject(kernels, symbol);
  newObject(symbol);
  return failed(object) ? failure() : workspace.write(symbol + ".o", *object);
}

Job LibraryBuilder::compile(StringRef source, ArrayRef<std::string> flags) {
  SmallVector<std::string> arguments = {"-x",
                                        stub.isCxx ? "c++" : "c",
                                        "-w",
                                        "-fno-builtin",
                                        hasUnsignedChar(stub.originalFlags) ? "-funsigned-char"
                                                                            : "-fsigned-char",
                                        workspace.path(source)};
  arguments.append(flags.begin(), flags.end());
  return workspace.start("clang", arguments);
}

/// Succeeds if it finds an entry of the size table that Clang rejects, and has reported it.
LogicalResult LibraryBuilder::blameSizeEntry() {
  for (const SizeProbe &probe : stub.sizeProbes) {
    if (failed(workspace.write("size-probe.c", probe.source)))
      return failure();
    Job job = compile("size-probe.c", {"-fsyntax-only"});
    if (job.wait())
      continue;
    std::string output = job.output();
    emitError(probe.entry.getOrigin())
        << "the size of '" << probe.array << "' must be a C expression over the parameters: "
        << StringRef(output).split("error: ").second.split('\n').first;
    return success();
  }
  return failure();
}

LogicalResult LibraryBuilder::link() {
  Location location = workspace.location;
  FailureOr<std::vector<std::string>> system = sharedLinkArguments(workspace);
  if (failed(system) || failed(workspace.write("versions", versionScript(stub))))
    return failure();
  auto inputsAnd = [&](ArrayRef<std::string> flags) {
    SmallVector<std::string> arguments = objects;
    arguments.append(flags.begin(), flags.end());
    return arguments;
  };
  std::string shared = products.emplace_back("lib" + stub.name + ".so");
  SmallVector<std::string> sharedArguments = inputsAnd(*system);
  // C++ needs the shared libgcc anyway, and the static one's unwinder needs glibc 2.35.
  llvm::append_values(
      sharedArguments, stub.isCxx ? "-lstdc++" : "-static-libgcc", "-Wl,-soname," + shared,
      "-Xlinker", "--version-script=" + workspace.path("versions"), "-o", workspace.path(shared));
  if (reportsLaunches)
    sharedArguments.emplace_back("-Wl,--wrap=gpuopt_launch");
  Job sharedLink = workspace.start("clang", sharedArguments);
  if (!makesArchive)
    return sharedLink.finish(location, "link " + shared);

  // One object in which only the exports are global, so that several libraries link together.
  std::string archive = products.emplace_back("lib" + stub.name + ".a");
  std::string merged = workspace.path("lib" + stub.name + ".o");
  std::string purpose = "make " + archive;
  if (failed(workspace.start("ld.lld", inputsAnd({"-r", "--force-group-allocation", "-o", merged}))
                 .finish(location, purpose)))
    return failure();
  if (llvm::Error error = archiveExports(merged, workspace.path(archive)))
    return emitError(location) << "cannot " << purpose << ": " << toString(std::move(error));
  return sharedLink.finish(location, "link " + shared);
}

FailureOr<std::string> LibraryBuilder::linkObject() {
  SmallVector<std::string> arguments = objects;
  llvm::append_values(arguments, "-r", "-o", workspace.path("all.o"));
  if (failed(workspace.start("ld.lld", arguments).finish(workspace.location, "make the object")))
    return failure();
  llvm::Expected<std::string> object = localizeRuntime(workspace.path("all.o"));
  if (!object)
    return emitError(workspace.location, "cannot make the object: " + toString(object.takeError()));
  return *object;
}

LogicalResult LibraryBuilder::build(ModuleOp module, EmitOptions options) {
  std::string stubName = stub.name + (stub.isCxx ? "_stub.cpp" : "_stub.c");
  if (failed(addProduct(stub.name + ".h", stub.header)) ||
      failed(addProduct(stubName, stub.source)))
    return failure();
  // An error in a region leaves C++ host code as an exception.
  bool throws = stub.isCxx && hostCodeOf(module) &&
                !llvm::is_contained(stub.originalFlags, "-fno-exceptions");
  Job stubCompile = compile(stubName, {"-O1", "-fPIC", "-fvisibility=hidden", "-ffp-contract=off",
                                       throws ? "-fexceptions" : "-fno-exceptions", "-c", "-o",
                                       newObject("stub")});
  for (auto kernels : module.getOps<gpu::GPUModuleOp>()) {
    auto target = kernels->getAttrOfType<TargetAttr>(attr::target);
    if (target && failed(addDeviceCode(kernels, target, options)))
      return failure();
  }
  if (failed(workspace.write("images.c", images)))
    return failure();
  Job embedding = workspace.start("clang", {"-std=c23", "-fPIC", "-fvisibility=hidden", "-c",
                                            workspace.path("images.c"), "-o", newObject("images")});
  HostCodeOp code = hostCodeOf(module);
  if (!stub.originalPath.empty() &&
      failed(code ? compileHostCode(workspace, code, stub, newObject("original"), standsAlone)
                  : compileOriginal(workspace, stub, newObject("original"), standsAlone)))
    return failure();
  if (!stubCompile.wait() && succeeded(blameSizeEntry()))
    return failure();
  if (failed(stubCompile.finish(workspace.location, "compile the host stub")) ||
      failed(embedding.finish(workspace.location, "embed the device code")))
    return failure();
  FailureOr<std::string> runtime = provideRuntime(workspace);
  if (succeeded(runtime))
    objects.push_back(*runtime);
  return runtime;
}

/// Whether some build of `function` writes a file of this name, for its targets or options.
static bool isOptionalProduct(StringRef name, StringRef function) {
  return name.consume_front(function) &&
         llvm::Regex("^(_stub\\.c(pp)?|\\.py|\\.f90|\\.(sm_|gfx)[0-9a-z]+\\.(ptx|cubin|hsaco))$")
             .match(name);
}

/// Puts the products in the place of all that an earlier build of the function left in `folder`.
static LogicalResult publish(const Workspace &workspace, const Stub &stub,
                             ArrayRef<std::string> products, StringRef folder,
                             const LibraryOptions &options) {
  Location nowhere = UnknownLoc::get(workspace.location.getContext());
  auto refuse = [&](llvm::Error error) { return emitError(nowhere, toString(std::move(error))); };
  Rule rule{.outputs = {}, .inputs = options.inputs};
  llvm::append_range(rule.inputs, filesOfOriginal(workspace, stub));
  Outputs outputs(rule.inputs);
  outputs.addFolder(folder);
  for (const std::string &product : products)
    if (llvm::Error error = outputs.addCopy(
            workspace.path(product), rule.outputs.emplace_back((folder + "/" + product).str())))
      return refuse(std::move(error));
  if (!options.depfile.empty())
    if (llvm::Error error = addDepfile(outputs, options.depfile, rule))
      return refuse(std::move(error));

  SmallVector<std::string> stale;
  std::error_code unlisted;
  for (llvm::sys::fs::directory_iterator file(folder, unlisted), end; !unlisted && file != end;
       file.increment(unlisted))
    if (isOptionalProduct(llvm::sys::path::filename(file->path()), stub.name) &&
        outputs.retire(file->path()))
      stale.push_back(file->path());
  if (llvm::Error error = outputs.commit())
    return refuse(std::move(error));
  llvm::sort(stale);
  for (StringRef path : stale)
    if (kindOfProduct(path) == FileKind::module)
      emitRemark(nowhere) << "'" << path << "' was from an earlier build, and is deleted; give "
                          << (path.ends_with(".py") ? "--python" : "--fortran") << " to have it";
  return success();
}

LogicalResult gpuopt::writeLibrary(ModuleOp module, StringRef folder,
                                   const LibraryOptions &options) {
  FailureOr<Stub> stub = emitStub(module, options.stub);
  if (failed(stub))
    return failure();
  func::FuncOp function = findExport(module);
  if (!function)
    return emitError(module.getLoc(), "this module stands for a whole file, and makes no library");
  Watch watch(function.getLoc(), "compiling the kernels");
  Workspace workspace(function.getLoc(), hostIn(stub->originalFlags));
  LibraryBuilder builder(workspace, *stub, options.kernels);
  builder.reportsLaunches = options.reportsLaunches;
  builder.makesArchive = options.makesArchive;
  builder.standsAlone = options.standsAlone;
  if (failed(workspace.create()) || failed(builder.build(module, options.emit)) ||
      failed(builder.link()))
    return failure();
  FailureOr<std::vector<TextFile>> modules = emitModules(function, *stub, options);
  if (failed(modules))
    return failure();
  for (const TextFile &file : *modules)
    if (failed(builder.addProduct(file.name, file.text)))
      return failure();
  return publish(workspace, *stub, builder.products, folder, options);
}

LogicalResult gpuopt::writeObject(ModuleOp module, StringRef path, const LibraryOptions &options) {
  FailureOr<Stub> stub = emitStub(module, options.stub);
  if (failed(stub))
    return failure();
  Watch watch(module.getLoc(), "compiling the kernels");
  Workspace workspace(module.getLoc(), hostIn(stub->originalFlags));
  LibraryBuilder builder(workspace, *stub, options.kernels);
  if (failed(workspace.create()) || failed(builder.build(module, options.emit)))
    return failure();
  FailureOr<std::string> object = builder.linkObject();
  if (failed(object))
    return failure();
  Rule rule{.outputs = {path.str()}, .inputs = options.inputs};
  llvm::append_range(rule.inputs, filesOfOriginal(workspace, *stub));
  Outputs outputs(rule.inputs);
  outputs.add(FileKind::intermediate, path, std::move(*object));
  llvm::Error error =
      options.depfile.empty() ? llvm::Error::success() : addDepfile(outputs, options.depfile, rule);
  if (error || (error = outputs.commit()))
    return emitError(UnknownLoc::get(module.getContext()), toString(std::move(error)));
  return success();
}
