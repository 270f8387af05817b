#include "Formulas.h"

using namespace mlir;

namespace gpuopt::bindings {

static StringRef functionFor(char op, const Notation &notation) {
  if (op == '/')
    return notation.quotient;
  return op == '%' ? notation.remainder : "";
}

static int precedence(const Formula &formula, const Notation &notation) {
  if (formula.op == '+' || formula.op == '-' || formula.number < 0)
    return 0;
  return formula.op && functionFor(formula.op, notation).empty() ? 1 : 2;
}

std::string print(const Formula &formula, const Notation &notation) {
  if (!formula.op && formula.name.empty())
    return std::to_string(formula.number);
  if (!formula.op)
    return notation.name ? notation.name(formula.name) : formula.name;
  std::string lhs = print(formula.operands[0], notation),
              rhs = print(formula.operands[1], notation);
  if (StringRef function = functionFor(formula.op, notation); !function.empty())
    return function.str() + "(" + lhs + ", " + rhs + ")";
  if (precedence(formula.operands[0], notation) < precedence(formula, notation))
    lhs = "(" + lhs + ")";
  if (precedence(formula.operands[1], notation) <= precedence(formula, notation))
    rhs = "(" + rhs + ")";
  return lhs + ' ' + formula.op + ' ' + rhs;
}

std::vector<std::string> namesIn(const Formula &formula) {
  std::vector<std::string> names;
  if (!formula.name.empty())
    names.push_back(formula.name);
  for (const Formula &operand : formula.operands)
    for (std::string &name : namesIn(operand))
      if (!llvm::is_contained(names, name))
        names.push_back(std::move(name));
  return names;
}

/// More than 1 for all that is not linear.
static int degree(const Formula &formula, StringRef name) {
  if (!formula.op)
    return formula.name == name ? 1 : 0;
  int lhs = degree(formula.operands[0], name), rhs = degree(formula.operands[1], name);
  if (formula.op == '+' || formula.op == '-')
    return std::max(lhs, rhs);
  return std::min((lhs + rhs) * (formula.op == '*' ? 1 : 2), 2);
}

bool isLinearIn(const Formula &formula, StringRef name) { return degree(formula, name) == 1; }

static void visitLeaves(const std::string &label, const CVariable &variable,
                        ArrayRef<int64_t> counts,
                        function_ref<void(const std::string &, const CVariable &)> visit) {
  if (!counts.empty())
    for (int64_t at = 0; at < counts.front(); ++at)
      visitLeaves(label + "[" + std::to_string(at) + "]", variable, counts.drop_front(), visit);
  else if (variable.isPointer() || !variable.type.isStruct)
    visit(label, variable);
  else
    for (const CVariable &field : variable.type.fields)
      visitLeaves(label + "." + field.name, field, field.counts, visit);
}

void forEachLeaf(const Prototype &prototype,
                 function_ref<void(const std::string &, const CVariable &)> visit) {
  for (const CVariable &parameter : prototype.parameters)
    visitLeaves(parameter.name, parameter, {}, visit);
}

} // namespace gpuopt::bindings
