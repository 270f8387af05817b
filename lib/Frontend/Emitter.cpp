// The front end's builder: it knows Clang's types and source locations, and reports refusals.

#include "Emitter.h"

#include "gpuopt/Dialect/GPUOptDialect.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"

using namespace mlir;

namespace gpuopt::frontend {

Emitter::Emitter(MLIRContext *context, clang::ASTContext &ast, std::string path)
    : ImplicitLocOpBuilder(UnknownLoc::get(context), context), ast(ast), path(std::move(path)) {}

Location Emitter::locate(clang::SourceLocation where) {
  if (where.isInvalid())
    return getLoc();
  const clang::SourceManager &sources = ast.getSourceManager();
  where = sources.getFileLoc(where);
  clang::PresumedLoc place = sources.getPresumedLoc(where, /*UseLineDirectives=*/false);
  StringRef file = sources.isWrittenInMainFile(where) ? StringRef(path) : place.getFilename();
  return FileLineColLoc::get(getContext(), file, place.getLine(), place.getColumn());
}

std::string Emitter::text(const Stmt *stmt) const {
  const clang::SourceManager &sources = ast.getSourceManager();
  clang::CharSourceRange range = sources.getExpansionRange(stmt->getSourceRange());
  std::string written = clang::Lexer::getSourceText(range, sources, ast.getLangOpts()).str();
  clang::Lexer lexer(range.getBegin(), ast.getLangOpts(), written.data(), written.data(),
                     written.data() + written.size());
  std::string line;
  clang::Token token;
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof); lexer.LexFromRawLexer(token)) {
    if (!line.empty() && (token.hasLeadingSpace() || token.isAtStartOfLine()))
      line += ' ';
    line += clang::Lexer::getSpelling(token, sources, ast.getLangOpts());
  }
  return line;
}

void Emitter::refuse(const Twine &message) {
  mlir::emitError(getLoc(), message);
  throw Refusal();
}

const c::Scalar *scalarRow(const clang::ASTContext &ast, QualType type) {
  if (const auto *list = type->getAsEnumDecl(); list && !list->getIntegerType().isNull())
    return scalarRow(ast, list->getIntegerType());
  if (const auto *complex = type->getAs<clang::ComplexType>()) {
    const c::Scalar *part = scalarRow(ast, complex->getElementType());
    return part ? c::findScalar((part->name + " _Complex").str()) : nullptr;
  }
  const auto *builtin = type->getAs<clang::BuiltinType>();
  if (!builtin)
    return nullptr;
  switch (builtin->getKind()) {
  case clang::BuiltinType::Bool:
    return c::findScalar("bool");
  case clang::BuiltinType::Char_U:
    return c::findScalar(c::unsignedPlainChar);
  default:
    return c::findScalar(builtin->getName(ast.getPrintingPolicy()));
  }
}

Type Emitter::scalarType(QualType type) {
  if (const c::Scalar *row = scalarRow(ast, type))
    return row->typeIn(getContext());
  // Some builtins for `_Float16` are declared with `__fp16`.
  if (type->isHalfType())
    return getF16Type();
  refuse("the type '" + type.getAsString() +
         "' is not supported; use an integer of up to 64 bits, float, double or their _Complex, "
         "_Float16 or __bf16");
}

int64_t Emitter::bytes(QualType type) {
  if (type->isIncompleteType() || type->isFunctionType())
    return 1;
  return ast.getTypeSizeInChars(type).getQuantity();
}

Value Emitter::integer(Type type, int64_t value) {
  return arith::ConstantOp::create(*this, getIntegerAttr(type, value));
}

Value Emitter::add(Value lhs, Value rhs) {
  if (constantOf(lhs) == 0)
    return rhs;
  if (constantOf(rhs) == 0)
    return lhs;
  if (constantOf(lhs) && constantOf(rhs))
    return createOrFold<arith::AddIOp>(lhs, rhs);
  return arith::AddIOp::create(*this, lhs, rhs, arith::IntegerOverflowFlags::nsw);
}

Value Emitter::subtract(Value lhs, Value rhs) {
  if (constantOf(rhs) == 0)
    return lhs;
  if (constantOf(lhs) && constantOf(rhs))
    return createOrFold<arith::SubIOp>(lhs, rhs);
  return arith::SubIOp::create(*this, lhs, rhs, arith::IntegerOverflowFlags::nsw);
}

Value Emitter::multiply(Value lhs, Value rhs) {
  if (constantOf(lhs) == 1 || constantOf(rhs) == 0)
    return rhs;
  if (constantOf(rhs) == 1 || constantOf(lhs) == 0)
    return lhs;
  if (constantOf(lhs) && constantOf(rhs))
    return createOrFold<arith::MulIOp>(lhs, rhs);
  return arith::MulIOp::create(*this, lhs, rhs, arith::IntegerOverflowFlags::nsw);
}

Value Emitter::rounded(Operation *op) {
  if (!contracts)
    op->setAttr(attr::exact, getUnitAttr());
  return op->getResult(0);
}

At::At(Emitter &emitter, clang::SourceLocation where)
    : emitter(emitter), before(emitter.getLoc()), contractedBefore(emitter.contracts) {
  // What the library's code does is reported at the user's call of it.
  const clang::SourceManager &sources = emitter.ast.getSourceManager();
  if (where.isValid() && !sources.isInSystemHeader(sources.getFileLoc(where)))
    emitter.setLoc(emitter.locate(where));
}

At::At(Emitter &emitter, const Expr *expr) : At(emitter, expr->getExprLoc()) {
  emitter.contracts = expr->getFPFeaturesInEffect(emitter.ast.getLangOpts()).getFPContractMode() !=
                      clang::LangOptions::FPM_Off;
}

std::optional<int64_t> constantOf(Value value) {
  APInt constant;
  if (!matchPattern(value, m_ConstantInt(&constant)))
    return std::nullopt;
  return constant.getSExtValue();
}

} // namespace gpuopt::frontend
