// Divides functions into host code and regions. A region is the longest run of statements that
// lowering accepts and in which raising hides no loop. A statement that fits no region is host
// code, and its own blocks and callees are divided in turn.

#include "Partition.h"

#include "Candidates.h"
#include "ErrorBranches.h"
#include "Rewriting.h"
#include "Texts.h"

#include "../Lowering.h"
#include "../Signature.h"

#include "gpuopt/Dialect/HostCodeOps.h"

#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/SaveAndRestore.h"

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
    /// For the file of its body, and for each from which it includes statements.
    llvm::SmallDenseMap<clang::FileID, HostFunctionOp, 1> ops;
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
  bool divideCallee(const FunctionDecl *callee, const Stmt *site);
  size_t takeRegion(ArrayRef<const Stmt *> stmts);
  bool speculate(ArrayRef<const Stmt *> stmts);
  bool attempt(Region &region, const Stmt *firstLoop, std::optional<Cause> &cause);
  OwningOpRef<ModuleOp> lower(Region &region, StringRef name);
  void describe(const Region &region, StringRef name, const Rewriting &text, ModuleOp trial);
  void accept(const Rewriting &text, ModuleOp trial, const Verdict &verdict);
  std::string nameFor(const Stmt *first) const;
  void declare(const Stmt *stmt);

  Emitter &b;
  const Judge &judge;
  Partition &result;
  HostCodeOp code;
  Aliases aliases;
  Position at;
  llvm::DenseMap<const FunctionDecl *, bool> reachesRegion;
  llvm::DenseMap<const FunctionDecl *, HostFunctionOp> bodies;
  /// Why the statement that is being divided is no region.
  std::optional<Cause> statementCause;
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
  name += suffixOf(at.host->decl) + "_" +
          std::to_string(sources.getExpansionLineNumber(first->getBeginLoc()));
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
void Partitioner::describe(const Region &region, StringRef name, const Rewriting &text,
                           ModuleOp trial) {
  OpBuilder builder = OpBuilder::atBlockEnd(trial.getBody());
  for (Operation *parent : {code.getOperation(), bodies[at.host->decl].getOperation()})
    builder.createBlock(&builder.cloneWithoutRegions(*parent)->getRegion(0));
  RegionOp::create(builder, trial.getLoc(), name, text.range.begin, text.range.end, text.opening,
                   text.closing, nextStatement, at.isInLoop,
                   region.isSpeculative || region.allocates);
}

void Partitioner::accept(const Rewriting &text, ModuleOp trial, const Verdict &verdict) {
  declarations.insert_range(text.declarations);
  definitions.insert_range(text.definitions);
  HostFunctionOp &host = at.ops[text.range.file];
  if (!host)
    host = describeText(b, code, at.host->decl, text.range.file);
  regionOf(definitionsIn(trial).front())->moveBefore(host.getBody(), host.getBody()->end());
  hostCodeOf(trial).erase();
  mergeRegions(*result.module, trial);
  nextStatement = std::max(nextStatement, verdict.nextStatement);
  result.hasRegions = true;
  result.hasParallelLoop |= verdict.mayRunInParallel;
}

/// Lowers the statements, and makes them a region if they give a good nest.
bool Partitioner::attempt(Region &region, const Stmt *firstLoop, std::optional<Cause> &cause) {
  ScopedDiagnosticHandler keeper(b.getContext(), [&](Diagnostic &diagnostic) {
    if (!cause && diagnostic.getSeverity() == DiagnosticSeverity::Error)
      cause = {diagnostic.getLocation(), diagnostic.str()};
  });
  std::string name = nameFor(firstLoop);
  OwningOpRef<ModuleOp> trial = lower(region, name);
  if (!trial)
    return false;
  region.isLowered = true;
  Rewriting text = rewrite(region, name, b.ast);
  describe(region, name, text, *trial);
  FailureOr<Verdict> verdict = judge(*trial);
  if (failed(verdict))
    return false;
  // The memory of a sequential loop is the host code's business. So a region that allocates is
  // judged as a speculative one, whose outermost loops must be parallel.
  regionOf(definitionsIn(*trial).front()).setSpeculative(region.isSpeculative);
  if (verdict->hiddenLoop.empty() && !verdict->isTiny && !verdict->isMixed &&
      (verdict->mayRunInParallel || !(region.isSpeculative || region.allocates))) {
    accept(text, *trial, *verdict);
    return true;
  }
  auto holdsLoop = [](const Stmt *stmt) { return Uses(stmt).hasLoop(); };
  cause = {b.locate((*llvm::find_if(llvm::reverse(region.statements), holdsLoop))->getBeginLoc()),
           verdict->hiddenLoop};
  if (cause->text.empty())
    cause->text = region.allocates && !verdict->isTiny
                      ? "it allocates memory, and its iterations depend on one another"
                      : "it has too few iterations for a GPU";
  return false;
}

/// Makes a region of as many of the first statements as it can, and returns their number.
size_t Partitioner::takeRegion(ArrayRef<const Stmt *> stmts) {
  SmallVector<bool> holdsLoop;
  for (const Stmt *stmt : stmts) {
    if (std::optional<StringRef> obstacle = obstacleTo(stmt, at.host->decl)) {
      causes[stmt] = {b.locate(stmt->getBeginLoc()), obstacle->str()};
      break;
    }
    if (textOf(stmt, b.ast)->file != textOf(stmts.front(), b.ast)->file)
      break;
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
    Region region{*at.host, SmallVector<const Stmt *>(stmts.take_front(count)),
                  stmts.drop_front(count), at.scope, at.isRepeated};
    if (attempt(region, stmts[llvm::find(holdsLoop, true) - holdsLoop.begin()], cause))
      return count;
    causes[stmts[region.lowered < count ? region.lowered : untilLastLoop - 1]] = cause;
    count = region.isLowered ? untilLastLoop - 1 : std::min(region.lowered, count - 1);
  }
}

/// Makes a region of a loop that is the first statement, without its branches for errors.
bool Partitioner::speculate(ArrayRef<const Stmt *> stmts) {
  const Stmt *first = stmts.front(), *loop = first;
  while (llvm::isa_and_present<clang::AttributedStmt, clang::OMPExecutableDirective>(loop))
    loop = partsOf(loop).back();
  if (!loop || !isLoop(loop))
    return false;
  aliases.learn(at.host->decl);
  ErrorBranches branches(first, b.ast);
  if (branches.empty() || obstacleTo(first, at.host->decl))
    return false;
  std::optional<Cause> cause;
  Region region{*at.host, {first}, stmts.drop_front(), at.scope, at.isRepeated, true};
  return attempt(region, first, cause);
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
    taken += !taken && speculate(block) ? 1 : 0;
    llvm::SaveAndRestore cause(statementCause, causes.lookup(block.front()));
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
      hasRegion = divideCallee(dyn_cast<FunctionDecl>(reference->getDecl()), stmt);
    else if (const auto *member = dyn_cast<clang::MemberExpr>(stmt))
      hasRegion = divideCallee(dyn_cast<FunctionDecl>(member->getMemberDecl()), stmt);
    for (const Stmt *part : partsOf(stmt))
      hasRegion |= llvm::isa_and_present<Expr>(part) && divideHostCode(part);
    return hasRegion;
  }
  at.isRepeated |= isa<clang::LabelStmt>(stmt);
  if (!isLoop(stmt))
    return divideParts(stmt);

  llvm::SaveAndRestore inLoop(at.isInLoop, true);
  llvm::SaveAndRestore repeated(at.isRepeated, true);
  size_t known = result.hostNests.size(), knownOuter = outerLoops.size();
  size_t knownLaunching = result.launchingNests.size();
  Location nest = b.locate(stmt->getBeginLoc());
  if (divideParts(stmt)) {
    std::optional<Cause> cause = causes.lookup(stmt);
    if (!cause)
      return true;
    // One loop around regions is usual. Several that stay for one cause were meant to be parallel.
    if (outerLoops.size() > knownOuter && isa<clang::ForStmt>(stmt) && cause->place != nest &&
        cast<NameLoc>(outerLoops.back()).getName() == cause->text) {
      result.launchingNests.truncate(knownLaunching);
      result.launchingNests.push_back({nest, cause->place, cause->text});
    }
    outerLoops.push_back(NameLoc::get(b.getStringAttr(cause->text), nest));
    return true;
  }
  result.hostNests.truncate(known);
  Cause cause = causes.lookup(stmt).value_or(Cause{nest, "it is part of other host code"});
  result.hostNests.push_back({nest, cause.place, cause.text});
  return false;
}

bool Partitioner::divideCallee(const FunctionDecl *callee, const Stmt *site) {
  callee = callee ? callee->getDefinition() : nullptr;
  if (!callee)
    return false;
  StringRef obstacle = whyNotRewritable(callee);
  if (obstacle.empty())
    return divide(callee, /*isEntry=*/false);
  if ((isLibraryCode(callee) && !isAlgorithm(callee)) || !Uses(callee).hasLoop())
    return false;
  Location call = b.locate(site->getBeginLoc());
  Cause cause = statementCause.value_or(Cause{call, "its call is part of other host code"});
  result.hostNests.push_back(
      {call, isLibraryCode(callee) ? call : cause.place,
       isLibraryCode(callee)
           ? "'" + callee->getNameAsString() + "' cannot become a nest here: " + cause.text
           : "'" + callee->getNameAsString() + "' " + obstacle.str() +
                 ", so it runs on the GPU only as a whole, and " + cause.text});
  return false;
}

bool Partitioner::divide(const FunctionDecl *function, bool isEntry) {
  function = function->getDefinition();
  if (StringRef obstacle = isEntry ? whyNotRewritable(function) : ""; !obstacle.empty()) {
    At place(b, function->getLocation());
    b.refuse("'" + function->getNameAsString() + "' " + obstacle +
             ", so its loops cannot be replaced; call it from a plain function, and name that");
  }
  bool isNew = reachesRegion.try_emplace(function, false).second;
  clang::FileID file = b.ast.getSourceManager().getFileID(function->getBody()->getBeginLoc());
  if (!bodies.lookup(function) && (isNew || isEntry))
    bodies[function] = describeText(b, code, function, file);
  if (isEntry)
    bodies[function].setEntry(true);
  if (!isNew)
    return reachesRegion[function];

  HostFunction host(function, aliases);
  // A helper's own locals begin anew in each call.
  llvm::SaveAndRestore outer(at, {&host,
                                  {{file, bodies[function]}},
                                  SmallVector<const VarDecl *>(function->parameters()),
                                  false,
                                  at.isInLoop});
  bool hasRegion = divideHostCode(function->getBody());
  if (!hasRegion && !isEntry)
    std::exchange(bodies[function], nullptr).erase();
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
  if (!outerLoops.empty())
    code.setOuterLoopsAttr(b.getArrayAttr(outerLoops));
  if (!hostNests.empty())
    code.setHostNestsAttr(b.getArrayAttr(hostNests));
}

} // namespace

Partition partition(Emitter &b, ArrayRef<const FunctionDecl *> entries, StringRef source,
                    ArrayRef<std::string> flags, const Judge &judge) {
  Partition result{ModuleOp::create(b.getLoc()), {}, {}};
  b.setInsertionPointToStart(result.module->getBody());
  HostCodeOp::create(b, source, b.getStrArrayAttr(SmallVector<StringRef>(flags)),
                     b.getArrayAttr({}), b.getArrayAttr({}), /*keeps_file=*/false, nullptr, nullptr)
      .getContent()
      .emplaceBlock();
  Partitioner partitioner(b, judge, result);
  for (const FunctionDecl *entry : entries)
    partitioner.divide(entry, /*isEntry=*/true);
  partitioner.finish();
  return result;
}

} // namespace gpuopt::frontend
