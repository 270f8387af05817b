// Explains a recipe without a GPU: its steps, and counts taken on the kernel IR that it leads to.

#ifndef GPUOPT_EXPLAIN_EXPLAIN_H
#define GPUOPT_EXPLAIN_EXPLAIN_H

#include "gpuopt/Explain/Report.h"
#include "gpuopt/Harness/Pack.h"

namespace gpuopt::explain {

struct Request {
  RecipeOptions recipe;
  /// The Clang flags, the targets, the arguments and the inputs file.
  PackOptions call;
  bool wantsAdvice = true;
};

/// A refused recipe has a report too, which holds its diagnostics. The error is for arguments that
/// do not fit the function.
llvm::Expected<Report> makeReport(mlir::MLIRContext *context, Request request);

/// The diagnostics are left out, since they belong on stderr.
void printText(const Report &report, llvm::raw_ostream &os);
/// One page that refers to nothing outside itself.
void printHtml(const Report &report, llvm::raw_ostream &os);
void printJson(const Report &report, llvm::raw_ostream &os);

} // namespace gpuopt::explain

#endif
