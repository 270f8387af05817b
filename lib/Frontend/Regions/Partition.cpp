// Divides functions into host code and regions. A region is the longest run of statements that
// lowering accepts and in which raising hides no loop. A statement that fits no region is host
// code, and its own blocks and callees are divided in turn.

#include "Partition.h"

#include "Candidates.h"
#include "Rewriting.h"

#include "../Linkage.h"
#include "../Lowering.h"
#include "../Signature.h"

#include "gpuopt/Dialect/HostCodeOps.h"

#include "clang/AST/ASTLambda.h"
#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace gpuopt::frontend {
namespace {

class Partitioner {
public:
  Partitioner(Emitter &b, const Judge &judge, Partition &result)
      : b(b), judge(judge), result(result), code(hostCodeOf(*result.module)) {}

  /// Returns whether the function can reach a region.
  bool divide(const FunctionDecl *function, bool isEntry);
  void finish();

private:
  /// Where the walk through one function stands.
  struct Position {
    const HostFunction *host = nullptr;
    HostFunctionOp op;
    SmallVector<const VarDecl *> scope;
    /// Whether a loop or a label lies around or before, and whether a loop lies on the way from
    /// the entry.
    bool isRepeated = false, isInLoop = false;
  };
  struct Cause {
    Location place;
    std::string text;
  };

  bool divideBlock(ArrayRef<const Stmt *> block);
  bool divideHostCode(const Stmt *stmt);
  bool divideParts(const Stmt *stmt);
  size_t takeRegion(ArrayRef<const Stmt *> stmts);
  OwningOpRef<ModuleOp> lower(Region &region, StringRef name);
  void describe(const Region &region, StringRef name, ModuleOp trial);
  void accept(const Region &region, StringRef name, ModuleOp trial, const Verdict &verdict);
  std::string nameFor(const Stmt *first) const;
  void declare(const Stmt *stmt);

  Emitter &b;
  const Judge &judge;
  Partition &result;
  HostCodeOp code;
  Aliases aliases;
  Position at;
  llvm::DenseMap<const FunctionDecl *, bool> reachesRegion;
  llvm::DenseMap<const Stmt *, std::optional<Cause>> causes;
  llvm::SetVector<std::string, std::vector<std::string>, llvm::StringSet<>> declarations,
      definitions;
  int64_t nextStatement = 0;
  /// The host's loops that hold regions, each named by its cause.
  SmallVector<Attribute> outerLoops;
};

/// After the function and the line, so that it is the same whichever entry leads there.
std::string Partitioner::nameFor(const Stmt *first) const {
  const clang::SourceManager &sources = b.ast.getSourceManager();
  std::string name = at.host->decl->getNameAsString();
  std::ranges::replace_if(name, [](char c) { return !llvm::isAlnum(c); }, '_');
  name += "_" + std::to_string(sources.getExpansionLineNumber(first->getBeginLoc()));
  while (result.module->lookupSymbol(name))
    name += "_" + std::to_string(sources.getExpansionColumnNumber(first->getBeginLoc()));
  return name;
}

OwningOpRef<ModuleOp> Partitioner::lower(Region &region, StringRef name) {
  At place(b, region.statements.front()->getBeginLoc());
  for (Hindsight hindsight;;) {
    OwningOpRef<ModuleOp> module = ModuleOp::create(b.getLoc());
    b.setInsertionPointToStart(module->getBody());
    auto target = func::FuncOp::create(b, name, b.getFunctionType({}, {}));
    try {
      Lowering(b, region, target, hindsight).run(region);
      SignatureBuilder signature(b);
      for (const Capture &capture : region.captures)
        signature.addParameter(capture.name, capture.type);
      c::setSignature(target, signature.finish(b.ast.VoidTy));
      return module;
    } catch (const LowerAgain &) {
      continue;
    } catch (const Refusal &) {
      return nullptr;
    }
  }
}

/// Gives the trial module the op from which raising takes the statements' numbers.
void Partitioner::describe(const Region &region, StringRef name, ModuleOp trial) {
  Rewriting text = rewrite(region, name, b.ast);
  OpBuilder builder = OpBuilder::atBlockEnd(trial.getBody());
  for (Operation *parent : {code.getOperation(), at.op.getOperation()})
    builder.createBlock(&builder.cloneWithoutRegions(*parent)->getRegion(0));
  RegionOp::create(builder, trial.getLoc(), name, text.range.begin, text.range.end, text.opening,
                   text.closing, nextStatement, at.isInLoop);
}

void Partitioner::accept(const Region &region, StringRef name, ModuleOp trial,
                         const Verdict &verdict) {
  Rewriting text = rewrite(region, name, b.ast);
  declarations.insert_range(text.declarations);
  definitions.insert_range(text.definitions);
  regionOf(definitionsIn(trial).front())->moveBefore(at.op.getBody(), at.op.getBody()->end());
  hostCodeOf(trial).erase();
  mergeRegions(*result.module, trial);
  nextStatement = std::max(nextStatement, verdict.nextStatement);
  result.hasRegions = true;
  result.hasParallelLoop |= verdict.mayRunInParallel;
}

/// Makes a region of as many of the first statements as it can, and returns their number.
size_t Partitioner::takeRegion(ArrayRef<const Stmt *> stmts) {
  const clang::SourceManager &sources = b.ast.getSourceManager();
  clang::FileID file =
      sources.getFileID(sources.getExpansionLoc(at.host->decl->getBody()->getBeginLoc()));
  SmallVector<bool> holdsLoop;
  for (const Stmt *stmt : stmts) {
    std::optional<StringRef> obstacle = obstacleTo(stmt, at.host->decl);
    if (!obstacle && textOf(stmt, b.ast)->file != file)
      obstacle = "it is included from another file; put it into a function of its own";
    if (obstacle) {
      causes[stmt] = {b.locate(stmt->getBeginLoc()), obstacle->str()};
      break;
    }
    holdsLoop.push_back(Uses(stmt).hasLoop());
    if (!holdsLoop.front() && !mayBeginRegion(stmts.front()))
      return 0;
    if (isa<clang::ReturnStmt>(stmt))
      break;
  }

  for (size_t count = holdsLoop.size();;) {
    while (count && !holdsLoop[count - 1] && !mayEndRegion(stmts[count - 1]))
      --count;
    auto loops = llvm::reverse(ArrayRef(holdsLoop).take_front(count));
    size_t untilLastLoop = loops.end() - llvm::find(loops, true);
    if (!untilLastLoop)
      return 0;

    std::optional<Cause> cause;
    ScopedDiagnosticHandler keeper(b.getContext(), [&](Diagnostic &diagnostic) {
      if (!cause && diagnostic.getSeverity() == DiagnosticSeverity::Error)
        cause = {diagnostic.getLocation(), diagnostic.str()};
    });
    Region region{*at.host, SmallVector<const Stmt *>(stmts.take_front(count)),
                  stmts.drop_front(count), at.scope, at.isRepeated};
    std::string name = nameFor(stmts[llvm::find(holdsLoop, true) - holdsLoop.begin()]);
    OwningOpRef<ModuleOp> trial = lower(region, name);
    if (!trial) {
      causes[stmts[region.lowered < count ? region.lowered : untilLastLoop - 1]] = cause;
      count = std::min(region.lowered, count - 1);
      continue;
    }
    describe(region, name, *trial);
    FailureOr<Verdict> verdict = judge(*trial);
    if (succeeded(verdict) && verdict->hiddenLoop.empty() && !verdict->isTiny &&
        !verdict->isMixed) {
      accept(region, name, *trial, *verdict);
      return count;
    }
    if (succeeded(verdict))
      cause = {b.locate(stmts[untilLastLoop - 1]->getBeginLoc()),
               verdict->hiddenLoop.empty() ? "it has too few iterations for a GPU"
                                           : verdict->hiddenLoop};
    causes[stmts[untilLastLoop - 1]] = cause;
    count = untilLastLoop - 1;
  }
}

void Partitioner::declare(const Stmt *stmt) {
  if (const auto *group = dyn_cast<clang::DeclStmt>(stmt))
    for (const clang::Decl *decl : group->decls())
      if (const auto *variable = dyn_cast<VarDecl>(decl))
        at.scope.push_back(variable);
}

bool Partitioner::divideBlock(ArrayRef<const Stmt *> block) {
  size_t depth = at.scope.size();
  bool hasRegion = false, followsAssignment = false;
  while (!block.empty()) {
    size_t taken = takeRegion(block);
    hasRegion |= taken || divideHostCode(block.front());
    // Host code keeps the numbers that its statements would have in a nest.
    bool isAssignment = !taken && isa<Expr>(block.front());
    nextStatement += at.isInLoop && isAssignment && !followsAssignment ? 1 : 0;
    followsAssignment = isAssignment;
    for (const Stmt *stmt : block.take_front(std::max<size_t>(taken, 1)))
      declare(stmt);
    block = block.drop_front(std::max<size_t>(taken, 1));
  }
  at.scope.truncate(depth);
  return hasRegion;
}

/// Whether `part` is a statement of its own, which a region can stand in for.
bool isBodyOf(const Stmt *part, const Stmt *stmt) {
  if (const auto *branch = dyn_cast<clang::IfStmt>(stmt))
    return part == branch->getThen() || part == branch->getElse();
  if (const auto *loop = dyn_cast<clang::DoStmt>(stmt))
    return part == loop->getBody();
  return (isLoop(stmt) || isa<clang::LabelStmt, clang::SwitchCase>(stmt)) &&
         part == partsOf(stmt).back();
}

bool Partitioner::divideParts(const Stmt *stmt) {
  size_t depth = at.scope.size();
  if (const auto *handler = dyn_cast<clang::CXXCatchStmt>(stmt);
      handler && handler->getExceptionDecl())
    at.scope.push_back(handler->getExceptionDecl());
  bool hasRegion = false;
  for (const Stmt *part : partsOf(stmt)) {
    if (!part)
      continue;
    // A pragma must stay in front of its loop.
    if (isa<clang::AttributedStmt, clang::OMPExecutableDirective>(stmt))
      causes[part] = causes.lookup(stmt);
    bool isBody = isBodyOf(part, stmt) && !isa<clang::CompoundStmt, clang::DeclStmt>(part);
    hasRegion |= isBody ? divideBlock(part) : divideHostCode(part);
    declare(part);
  }
  if (!isa<clang::LabelStmt, clang::SwitchCase>(stmt))
    at.scope.truncate(depth);
  return hasRegion;
}

bool Partitioner::divideHostCode(const Stmt *stmt) {
  if (const auto *block = dyn_cast<clang::CompoundStmt>(stmt))
    return divideBlock(SmallVector<const Stmt *>(block->body()));
  if (isa<Expr>(stmt)) {
    bool hasRegion = false;
    if (const auto *reference = dyn_cast<clang::DeclRefExpr>(stmt))
      hasRegion = divide(dyn_cast<FunctionDecl>(reference->getDecl()), /*isEntry=*/false);
    else if (const auto *member = dyn_cast<clang::MemberExpr>(stmt))
      hasRegion = divide(dyn_cast<FunctionDecl>(member->getMemberDecl()), /*isEntry=*/false);
    for (const Stmt *part : partsOf(stmt))
      hasRegion |= llvm::isa_and_present<Expr>(part) && divideHostCode(part);
    return hasRegion;
  }
  at.isRepeated |= isa<clang::LabelStmt>(stmt);
  if (!isLoop(stmt))
    return divideParts(stmt);

  llvm::SaveAndRestore inLoop(at.isInLoop, true);
  llvm::SaveAndRestore repeated(at.isRepeated, true);
  size_t known = result.hostNests.size();
  if (divideParts(stmt)) {
    if (std::optional<Cause> cause = causes.lookup(stmt))
      outerLoops.push_back(
          NameLoc::get(b.getStringAttr(cause->text), b.locate(stmt->getBeginLoc())));
    return true;
  }
  result.hostNests.truncate(known);
  Location nest = b.locate(stmt->getBeginLoc());
  Cause cause = causes.lookup(stmt).value_or(Cause{nest, "it is part of other host code"});
  result.hostNests.push_back({nest, cause.place, cause.text});
  return false;
}

bool Partitioner::divide(const FunctionDecl *function, bool isEntry) {
  function = function ? function->getDefinition() : nullptr;
  if (isEntry && !isRewritable(function)) {
    At place(b, function->getLocation());
    b.refuse(
        "'" + function->getNameAsString() + "' is a template, is constexpr or comes from a " +
        "macro, so its loops cannot be replaced; call it from a plain function, and name that");
  }
  if (!function || !isRewritable(function))
    return false;
  const clang::SourceManager &sources = b.ast.getSourceManager();
  auto [file, offset] = sources.getDecomposedLoc(function->getBody()->getBeginLoc());
  if (auto [known, isNew] = reachesRegion.try_emplace(function, false); !isNew) {
    for (HostFunctionOp op : code.getOps<HostFunctionOp>())
      if (isEntry && op.getLoc() == b.locate(function->getLocation()))
        op.setEntry(true);
    return known->second;
  }

  OpBuilder builder = OpBuilder::atBlockEnd(code.getBody());
  auto op = HostFunctionOp::create(
      builder, b.locate(function->getLocation()), function->getQualifiedNameAsString(),
      file == sources.getMainFileID() ? code.getSource()
                                      : sources.getFileEntryRefForID(file)->getName(),
      llvm::xxh3_64bits(sources.getBufferData(file)), offset + 1, isEntry);
  op.getContent().emplaceBlock();

  HostFunction host(function, aliases);
  // A helper's own locals begin anew in each call.
  llvm::SaveAndRestore outer(
      at, {&host, op, SmallVector<const VarDecl *>(function->parameters()), false, at.isInLoop});
  bool hasRegion = divideHostCode(function->getBody());
  if (!hasRegion && !isEntry)
    op.erase();
  return reachesRegion[function] = hasRegion;
}

void Partitioner::finish() {
  auto attribute = [&](auto &lines) {
    return b.getStrArrayAttr(llvm::to_vector_of<StringRef>(lines));
  };
  code.setDeclarationsAttr(attribute(declarations));
  code.setDefinitionsAttr(attribute(definitions));
  // For `gpuopt explain`.
  SmallVector<Attribute> hostNests;
  for (const HostNest &host : result.hostNests)
    hostNests.push_back(NameLoc::get(b.getStringAttr(host.cause), host.nest));
  for (auto [name, loops] : {std::pair("outer_loops", &outerLoops), {"host_nests", &hostNests}})
    if (!loops->empty())
      code->setAttr(name, b.getArrayAttr(*loops));
}

} // namespace

bool isRewritable(const FunctionDecl *function) {
  const auto *body = dyn_cast_if_present<clang::CompoundStmt>(function->getBody());
  return body && body->getLBracLoc().isFileID() && !function->isTemplateInstantiation() &&
         !function->isConstexpr() && !isImported(function) &&
         !clang::isLambdaCallOperator(function) &&
         !function->getASTContext().getSourceManager().isInSystemHeader(function->getLocation());
}

Partition partition(Emitter &b, ArrayRef<const FunctionDecl *> entries, StringRef source,
                    ArrayRef<std::string> flags, const Judge &judge) {
  Partition result{ModuleOp::create(b.getLoc()), {}};
  b.setInsertionPointToStart(result.module->getBody());
  HostCodeOp::create(b, source, b.getStrArrayAttr(SmallVector<StringRef>(flags)),
                     b.getArrayAttr({}), b.getArrayAttr({}))
      .getContent()
      .emplaceBlock();
  Partitioner partitioner(b, judge, result);
  for (const FunctionDecl *entry : entries)
    partitioner.divide(entry, /*isEntry=*/true);
  partitioner.finish();
  return result;
}

} // namespace gpuopt::frontend
