#ifndef GPUOPT_SCHEDULE_PRINTER_H
#define GPUOPT_SCHEDULE_PRINTER_H

#include "gpuopt/Analysis/Nest.h"

namespace gpuopt::scheduling {

/// Prints a nest as pseudo-C with the user's names, or `planned` if that is not null: a copy of
/// the nest after `gpuopt-plan`. Given a statement number, it leaves out the outermost loops that
/// do not hold that statement. It may throw isl::exception.
void printCode(NestOp unplanned, NestOp planned, llvm::raw_ostream &out,
               std::optional<int64_t> statement = {});

/// Prints the states of unplanned nests after successive commands. Each changes few outermost
/// loops, and the text of the others is kept. All nests must be of one MLIR context.
class StepPrinter {
public:
  void print(NestOp nest, llvm::raw_ostream &out);

private:
  llvm::DenseMap<llvm::hash_code, std::string> texts;
};

} // namespace gpuopt::scheduling

#endif
