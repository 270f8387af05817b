// Surveys from the polyhedral model. The box of a table takes constant time, and its rows take one
// step each, however often the function visits them. What depends on data is left to a slice.

#include "Surveys.h"

#include "Cleanup.h"
#include "InspectorSteps.h"
#include "Normalize.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace gpuopt::raising {

static void include(SmallVector<TableFootprint> &footprints, const TableFootprint &next) {
  for (TableFootprint &known : footprints) {
    if (known.view == next.view && known.writes == next.writes) {
      known.elements = known.elements.unite(next.elements).coalesce();
      return;
    }
  }
  footprints.push_back(next);
}

void Surveys::collect(Table &table, ArrayRef<Reference *> references) {
  SmallVector<std::pair<Reference *, TableFootprint>> doubtful;
  for (Reference *reference : references) {
    const isl::set &where = reference->scope.where;
    std::optional<isl::set> elements;
    if (!reference->isIndirect()) {
      auto subscripts = llvm::map_to_vector(reference->subscripts, [](auto one) { return *one; });
      elements = prologue.withoutBounds(
          poly::tuple(where.space(), subscripts).as_map().intersect_domain(where).range());
    }
    if (!elements || !isBounded(*elements)) {
      table.isBounded = false;
      table.uncertain.insert({reference->op->getLoc(), reference->writes()});
      continue;
    }
    TableFootprint footprint{reference->array.getDefiningOp<ArrayOp>(), reference->writes(),
                             elements->coalesce()};
    if (reference->guards.empty() && !prologue.usesBounds(where))
      include(table.certain, footprint);
    else
      doubtful.emplace_back(reference, footprint);
  }
  for (const auto &[reference, maybe] : doubtful) {
    // What lies among the certain accesses exists, as for `if (a[i][j] < 0) a[i][j] = 0`.
    bool exists = llvm::any_of(table.certain, [&](const TableFootprint &sure) {
      return sure.view == maybe.view && maybe.elements.is_subset(sure.elements);
    });
    include(exists ? table.certain : table.possible, maybe);
    if (!exists)
      table.uncertain.insert({reference->op->getLoc(), reference->writes()});
  }
}

void Surveys::collect(References &references) {
  for (auto &[memory, uses] : byArray(references))
    if (tableRankOf(memory) != 0)
      collect(tables[memory.getDefiningOp<ArrayOp>().getBase()], uses);
}

namespace {

/// Builds at the start of a survey, with copies of the prologue's values.
class SurveyBuilder {
public:
  SurveyBuilder(Prologue &prologue, func::FuncOp survey)
      : prologue(prologue), b(survey.getLoc(), &survey.front(), survey.front().begin()) {
    copies.map(prologue.getNest()->getBlock()->getArguments(), survey.getArguments());
  }

  void reportBox(const TableFootprint &footprint) { report(footprint, 0); }
  void reportRows(const TableFootprint &footprint) {
    report(footprint, tableRankOf(ArrayOp(footprint.view)));
  }

private:
  void report(const TableFootprint &footprint, unsigned depth);
  Value copyOf(Value value);

  Prologue &prologue;
  ImplicitLocOpBuilder b;
  IRMapping copies;
};

} // namespace

Value SurveyBuilder::copyOf(Value value) {
  if (!copies.contains(value)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      copyOf(operand);
    b.clone(*value.getDefiningOp(), copies);
  }
  return copies.lookup(value);
}

/// Loops over the first `depth` dimensions, and reports the corners of the others.
void SurveyBuilder::report(const TableFootprint &footprint, unsigned depth) {
  Value view = copyOf(ArrayOp(footprint.view));
  llvm::StringMap<Value> values;
  for (const std::string &name : poly::parameterNames(footprint.elements.space()))
    values[name] = copyOf(prologue.valueOf(name));
  OpBuilder::InsertionGuard guard(b);
  poly::ExprEmitter emitter(b, b.getLoc(), isl::space::unit(poly::context()).universe_set(),
                            [&](StringRef name) { return values.lookup(name); });
  isl::set rest = footprint.elements;
  SmallVector<Value> rows;
  while (true) {
    b.setInsertionPointToStart(scf::IfOp::create(b, emitter.emit(rest.params())).thenBlock());
    if (rows.size() == depth)
      break;
    Value first = emitter.emit(leastOf(rest)), end = emitter.emit(greatestOf(rest).add_constant(1));
    auto loop = scf::ForOp::create(b, first, end, arith::ConstantIndexOp::create(b, 1));
    b.setInsertionPointToStart(loop.getBody());
    std::string name = poly::freshName("row", [&](StringRef one) { return values.contains(one); });
    rows.push_back(values[name] = loop.getInductionVar());
    isl::aff position = poly::dimension(rest.space(), 0);
    rest = rest.intersect(isl::pw_aff(position).eq_set(poly::parameter(rest.space(), name)));
    rest = isl::manage(isl_set_project_out(rest.release(), isl_dim_set, 0, 1));
  }
  for (auto *extremeOf : {&leastOf, &greatestOf}) {
    SmallVector<Value> corner = rows;
    for (unsigned dim : llvm::seq(poly::rank(rest.space())))
      corner.push_back(emitter.emit(extremeOf(rest, dim)));
    memref::PrefetchOp::create(b, view, corner, footprint.writes, 0, /*isDataCache=*/true);
  }
}

static func::FuncOp startSurvey(func::FuncOp function, func::FuncOp sequential, bool keepsBody,
                                const std::string &name) {
  func::FuncOp survey =
      placeBeside(function, keepsBody ? sequential.clone() : sequential.cloneWithoutRegions());
  survey.setName(name);
  if (!keepsBody) {
    auto builder = OpBuilder::atBlockBegin(survey.addEntryBlock());
    func::ReturnOp::create(builder, survey.getLoc());
  }
  return survey;
}

static LogicalResult finishSurvey(func::FuncOp function, func::FuncOp survey) {
  auto builder = OpBuilder::atBlockBegin(&survey.front());
  for (Value argument : survey.getArguments())
    if (OnEntryAttr evaluation = evaluationOf(argument);
        evaluation && evaluation.getKind() == Evaluation::first)
      argument.replaceAllUsesWith(createZero(builder, survey.getLoc(), argument.getType()));
  survey.removeArgAttrsAttr();
  removeDeadCode(survey);
  finishSlice(function, survey);
  return lowerAffine(survey);
}

LogicalResult Surveys::add(func::FuncOp sequential) {
  auto function = prologue.getNest()->getParentOfType<func::FuncOp>();
  for (auto &[pointer, table] : tables) {
    unsigned number = cast<BlockArgument>(pointer).getArgNumber();
    if (table.isBounded) {
      func::FuncOp box = startSurvey(function, sequential, false, surveyName(Survey::Box, number));
      SurveyBuilder builder(prologue, box);
      for (const TableFootprint &footprint :
           llvm::concat<TableFootprint>(table.certain, table.possible))
        builder.reportBox(footprint);
      if (failed(finishSurvey(function, box)))
        return failure();
    }
    bool isSliced = !table.uncertain.empty();
    func::FuncOp rows =
        startSurvey(function, sequential, isSliced, surveyName(Survey::Rows, number));
    if (isSliced && failed(sliceSurvey(rows, rows.getArgument(number), table.uncertain)))
      return failure();
    SurveyBuilder builder(prologue, rows);
    for (const TableFootprint &footprint : table.certain)
      builder.reportRows(footprint);
    if (failed(finishSurvey(function, rows)))
      return failure();
  }
  return success();
}

} // namespace gpuopt::raising
