#include "SurveyCode.h"

#include "SliceCode.h"

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::host;

namespace {

class SurveyEmitter final : SliceEmitter {
public:
  explicit SurveyEmitter(const Tables &tables) : tables(tables) {}

  FailureOr<std::string> emitFunction(func::FuncOp survey, StringRef name,
                                      const Signature &signature);

private:
  LogicalResult emitOp(Operation *op) override;
  void emitCall(StringRef function, ArrayOp array, ValueRange subscripts, StringRef last);

  const Tables &tables;
};

} // namespace

void SurveyEmitter::emitCall(StringRef function, ArrayOp array, ValueRange subscripts,
                             StringRef last) {
  size_t pointer = numberOf(array.getBase());
  unsigned rank = tableRankOf(tables.pointers[pointer]);
  std::string row = "0", offset = "(unsigned long)" + nameOf(array.getOffset());
  if (rank != 0) {
    row = freshName("row");
    line() << wrapList("const long " + row + "[] = ", namesOf(subscripts.take_front(rank)),
                       2 * depth, "{}")
           << ";\n";
  }
  for (auto [subscript, stride] : llvm::drop_begin(llvm::zip(subscripts, array.getStrides()), rank))
    offset += " + (unsigned long)" + nameOf(subscript) + " * " + nameOf(stride);
  line() << wrapList(("if (!" + function).str(),
                     {"call", std::to_string(pointer), row, "(long)(" + offset + ")",
                      std::to_string(byteSize(array.getType().getElementType())), last.str()},
                     2 * depth)
         << ") return;\n";
}

LogicalResult SurveyEmitter::emitOp(Operation *op) {
  if (auto array = dyn_cast<ArrayOp>(op)) {
    for (Value operand : array->getOperands().drop_front())
      line() << "(void)" << nameOf(operand) << ";\n";
    return success();
  }
  auto array = op->getNumOperands() ? op->getOperand(0).getDefiningOp<ArrayOp>() : nullptr;
  auto load = dyn_cast<memref::LoadOp>(op);
  if (auto report = dyn_cast<memref::PrefetchOp>(op)) {
    emitCall("gpuopt_survey_touch", array, report.getIndices(),
             report.getIsWrite() ? "GPUOPT_WRITE" : "GPUOPT_READ");
  } else if (load && array) {
    define(load, "0");
    emitCall("gpuopt_survey_read", array, load.getIndices(), "&" + nameOf(load));
  } else {
    return SliceEmitter::emitOp(op);
  }
  return success();
}

/// IR that somebody wrote may hold anything.
static bool mayUse(Operation *op, Value memory, const Tables &tables) {
  if (isa_and_nonnull<memref::AllocaOp, memref::GetGlobalOp>(memory.getDefiningOp()))
    return isa<memref::LoadOp, memref::StoreOp>(op);
  auto array = memory.getDefiningOp<ArrayOp>();
  auto pointer = dyn_cast<BlockArgument>(array ? array.getBase() : memory);
  if (!pointer || !isa<func::FuncOp>(pointer.getOwner()->getParentOp()))
    return false;
  if (!array)
    return isa<ArrayOp>(op);
  unsigned rank = tableRankOf(tables.pointers[0].getOwner()->getArgument(pointer.getArgNumber()));
  return rank < array.getSizes().size() &&
         (isa<memref::LoadOp>(op) || (isa<memref::PrefetchOp>(op) && rank != 0));
}

FailureOr<std::string> SurveyEmitter::emitFunction(func::FuncOp survey, StringRef name,
                                                   const Signature &signature) {
  if (!survey.getBody().hasOneBlock() ||
      survey.getArgumentTypes() != tables.pointers[0].getOwner()->getArgumentTypes())
    return emitError(survey.getLoc(), "a survey needs one block, and its function's arguments");
  WalkResult walked = survey.walk([&](Operation *op) -> WalkResult {
    for (Value operand : op->getOperands())
      if (isa<MemRefType>(operand.getType()) && !mayUse(op, operand, tables))
        return emitError(op->getLoc()) << "'" << op->getName() << "' cannot use this memory in a "
                                       << "survey";
    return WalkResult::advance();
  });
  if (walked.wasInterrupted())
    return failure();
  openFunction(name, survey, signature, [](Value argument) { return !argument.use_empty(); });
  line() << "(void)call;\n";
  if (failed(emitBlock(survey.front())))
    return failure();
  close();
  return text;
}

std::string gpuopt::host::surveyFunction(Survey kind, BlockArgument table) {
  return (kind == Survey::Box ? "gpuopt_box" : "gpuopt_rows") +
         std::to_string(table.getArgNumber());
}

FailureOr<std::string> gpuopt::host::emitSurveys(const Signature &signature, const Tables &tables) {
  std::string text;
  for (BlockArgument table : tables.pointers) {
    if (tableRankOf(table) == 0)
      continue;
    if (!findSurvey(Survey::Rows, table) &&
        llvm::any_of(tables.ranges, [&](RangeOp range) { return range.getBase() == table; }))
      return emitError(table.getLoc()) << "a table of pointers needs the survey '"
                                       << surveyName(Survey::Rows, table.getArgNumber()) << "'";
    for (Survey kind : {Survey::Box, Survey::Rows}) {
      func::FuncOp survey = findSurvey(kind, table);
      FailureOr<std::string> code =
          survey
              ? SurveyEmitter(tables).emitFunction(survey, surveyFunction(kind, table), signature)
              : std::string();
      if (failed(code))
        return failure();
      text += survey ? "\n" + *code : "";
    }
  }
  return text;
}
