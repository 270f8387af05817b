// Turns isl's functions and conditions into ops or C text, by way of its AST expressions.

#include "gpuopt/Polyhedral/ExprEmitter.h"

#include "gpuopt/Polyhedral/Effort.h"
#include "gpuopt/Polyhedral/Memo.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace gpuopt::poly {

static isl::ast_build buildFor(const isl::set &known, const isl::space &space) {
  return isl::ast_build::from_context(
      isl::manage(isl_set_align_params(known.copy(), space.params().release())));
}

static isl::ast_expr toAst(const isl::pw_aff &function, const isl::set &known) {
  isl::pw_aff simple = function.gist_params(known).coalesce();
  isl::set where = known.intersect(simple.domain());
  if (where.is_empty())
    return isl::manage(isl_ast_expr_from_val(isl::val::zero(context()).release()));
  return buildFor(affordable(where), simple.space()).expr_from(simple);
}

static isl::ast_expr toAst(const isl::set &condition, const isl::set &known) {
  isl::set simple = isl::manage(isl_set_compute_divs(condition.gist(known).release())).coalesce();
  return buildFor(known, simple.space()).expr_from(simple);
}

static isl_ast_expr_op_type kindOf(const isl::ast_expr &expr) {
  return expr.isa<isl::ast_expr_op>() ? isl_ast_expr_op_get_type(expr.get())
                                      : isl_ast_expr_op_error;
}

static std::optional<CmpIPredicate> comparisonOf(const isl::ast_expr &expr) {
  switch (kindOf(expr)) {
  case isl_ast_expr_op_eq:
    return CmpIPredicate::eq;
  case isl_ast_expr_op_le:
    return CmpIPredicate::sle;
  case isl_ast_expr_op_lt:
    return CmpIPredicate::slt;
  case isl_ast_expr_op_ge:
    return CmpIPredicate::sge;
  case isl_ast_expr_op_gt:
    return CmpIPredicate::sgt;
  default:
    return std::nullopt;
  }
}

ExprEmitter::ExprEmitter(OpBuilder &builder, Location loc, isl::set known, Lookup lookup)
    : builder(builder), loc(loc), known(affordable(known)), lookup(std::move(lookup)) {}

/// The accesses of a statement, and the versions of a tile, repeat their subscripts and guards.
static isl::ast_expr rememberedAst(const auto &object, const isl::set &known) {
  return memoized({print(object), print(known)}, [&] { return toAst(object, known); });
}

Value ExprEmitter::emit(const isl::pw_aff &function) {
  return emitIndex(rememberedAst(function, known));
}

Value ExprEmitter::emit(const isl::set &condition) {
  return emitCondition(rememberedAst(condition, known));
}

AffineExpr ExprEmitter::toLinear(const isl::ast_expr &expr, SmallVectorImpl<Value> &terms) {
  auto term = [&](Value value) {
    terms.push_back(value);
    return builder.getAffineDimExpr(terms.size() - 1);
  };
  if (expr.isa<isl::ast_expr_int>()) {
    std::optional<int64_t> value = toInteger(expr.as<isl::ast_expr_int>().val());
    if (!value)
      throw isl::exception("a constant does not fit in 64 bits");
    return builder.getAffineConstantExpr(*value);
  }
  if (expr.isa<isl::ast_expr_id>())
    return term(lookup(expr.as<isl::ast_expr_id>().id().name()));

  auto op = expr.as<isl::ast_expr_op>();
  isl_ast_expr_op_type kind = kindOf(op);
  if (kind == isl_ast_expr_op_minus)
    return -toLinear(op.arg(0), terms);
  if (kind != isl_ast_expr_op_add && kind != isl_ast_expr_op_sub && kind != isl_ast_expr_op_mul)
    return term(emitNonLinear(op));
  AffineExpr left = toLinear(op.arg(0), terms);
  AffineExpr right = toLinear(op.arg(1), terms);
  if (kind == isl_ast_expr_op_mul)
    return left * right;
  return kind == isl_ast_expr_op_add ? left + right : left - right;
}

Value ExprEmitter::emitIndex(const isl::ast_expr &expr) {
  SmallVector<Value> terms;
  AffineExpr linear = toLinear(expr, terms);
  if (auto constant = dyn_cast<AffineConstantExpr>(linear))
    return arith::ConstantIndexOp::create(builder, loc, constant.getValue());
  if (auto only = dyn_cast<AffineDimExpr>(linear))
    return terms[only.getPosition()];
  return affine::AffineApplyOp::create(builder, loc, AffineMap::get(terms.size(), 0, linear),
                                       terms);
}

Value ExprEmitter::emitNonLinear(const isl::ast_expr_op &op) {
  auto fold = [&]<typename Op>() {
    Value result = emitIndex(op.arg(0));
    for (int at = 1; at < static_cast<int>(op.n_arg()); ++at)
      result = builder.createOrFold<Op>(loc, result, emitIndex(op.arg(at)));
    return result;
  };
  switch (kindOf(op)) {
  case isl_ast_expr_op_min:
    return fold.operator()<arith::MinSIOp>();
  case isl_ast_expr_op_max:
    return fold.operator()<arith::MaxSIOp>();
  case isl_ast_expr_op_div:
    return fold.operator()<arith::DivSIOp>();
  case isl_ast_expr_op_fdiv_q:
    return fold.operator()<arith::FloorDivSIOp>();
  case isl_ast_expr_op_pdiv_q:
    return fold.operator()<arith::DivUIOp>();
  case isl_ast_expr_op_pdiv_r:
    return fold.operator()<arith::RemUIOp>();
  case isl_ast_expr_op_zdiv_r:
    return fold.operator()<arith::RemSIOp>();
  case isl_ast_expr_op_cond:
  case isl_ast_expr_op_select: {
    Value condition = emitCondition(op.arg(0));
    Value ifTrue = emitIndex(op.arg(1));
    return builder.createOrFold<arith::SelectOp>(loc, condition, ifTrue, emitIndex(op.arg(2)));
  }
  default:
    return arith::IndexCastUIOp::create(builder, loc, builder.getIndexType(), emitCondition(op));
  }
}

Value ExprEmitter::emitCondition(const isl::ast_expr &expr) {
  if (std::optional<CmpIPredicate> comparison = comparisonOf(expr)) {
    Value left = emitIndex(expr.as<isl::ast_expr_op>().arg(0));
    Value right = emitIndex(expr.as<isl::ast_expr_op>().arg(1));
    return builder.createOrFold<arith::CmpIOp>(loc, *comparison, left, right);
  }
  isl_ast_expr_op_type kind = kindOf(expr);
  bool isAnd = kind == isl_ast_expr_op_and || kind == isl_ast_expr_op_and_then;
  if (isAnd || kind == isl_ast_expr_op_or || kind == isl_ast_expr_op_or_else) {
    Value left = emitCondition(expr.as<isl::ast_expr_op>().arg(0));
    Value right = emitCondition(expr.as<isl::ast_expr_op>().arg(1));
    return isAnd ? builder.createOrFold<arith::AndIOp>(loc, left, right)
                 : builder.createOrFold<arith::OrIOp>(loc, left, right);
  }
  Value value = emitIndex(expr);
  Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
  return builder.createOrFold<arith::CmpIOp>(loc, CmpIPredicate::ne, value, zero);
}

std::string toC(const isl::pw_aff &function, const isl::set &known) {
  return toAst(function, affordable(known)).to_C_str();
}

std::string toC(const isl::set &condition, const isl::set &known) {
  return toAst(condition, affordable(known)).to_C_str();
}

} // namespace gpuopt::poly
