#include "LinearForm.h"
#include "gpuopt/Support/Widths.h"

using namespace mlir;

namespace gpuopt::kernel {

/// The depth bounds the work, and with the limit on constants keeps all sums in range.
static LinearForm expand(Value value, bool mayWrap, int depth) {
  if (std::optional<int64_t> constant = getConstantIntValue(value);
      constant && llvm::isInt<33>(*constant))
    return {{}, *constant};
  Operation *op = depth > 0 ? value.getDefiningOp() : nullptr;
  auto operand = [&](unsigned number) {
    return expand(op->getOperand(number), mayWrap, depth - 1);
  };
  if (isa_and_present<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp, arith::ExtUIOp>(
          op)) {
    unsigned from = widthOf(op->getOperand(0));
    unsigned to = widthOf(value);
    if (from == to || (from < to && isa<arith::IndexCastOp, arith::ExtSIOp>(op)) ||
        (mayWrap && std::min(from, to) >= 32))
      return operand(0);
  } else if (isa_and_present<arith::AddIOp, arith::SubIOp>(op)) {
    if (value.getType().isIndex() || (mayWrap && widthOf(value) >= 32) ||
        cast<arith::ArithIntegerOverflowFlagsInterface>(op).hasNoSignedWrap())
      return operand(0).plus(operand(1), isa<arith::AddIOp>(op) ? 1 : -1);
  }
  LinearForm form;
  form.terms[value] = 1;
  return form;
}

LinearForm LinearForm::of(Value value, Precision precision) {
  return expand(value, precision == Precision::modulo32Bits, /*depth=*/12);
}

LinearForm LinearForm::plus(const LinearForm &other, int64_t scale) const {
  LinearForm sum = *this;
  sum.constant += scale * other.constant;
  for (auto [value, factor] : other.terms)
    sum.terms[value] += scale * factor;
  sum.terms.remove_if([](const auto &term) { return term.second == 0; });
  return sum;
}

bool LinearForm::exceeds(const LinearForm &other, int64_t difference) const {
  LinearForm rest = plus(other, -1);
  return rest.terms.empty() && rest.constant == difference;
}

Value LinearForm::soleTerm() const {
  return terms.size() == 1 && terms.front().second == 1 ? terms.front().first : nullptr;
}

Value LinearForm::emit(ImplicitLocOpBuilder &builder) const {
  Value sum = arith::ConstantIndexOp::create(builder, constant);
  for (auto [value, factor] : terms) {
    Value term = value;
    if (!term.getType().isIndex())
      term = arith::IndexCastOp::create(builder, builder.getIndexType(), term);
    term =
        builder.createOrFold<arith::MulIOp>(term, arith::ConstantIndexOp::create(builder, factor));
    sum = builder.createOrFold<arith::AddIOp>(term, sum);
  }
  return sum;
}

} // namespace gpuopt::kernel
