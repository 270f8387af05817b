#ifndef GPUOPT_SCHEDULE_PRINTER_H
#define GPUOPT_SCHEDULE_PRINTER_H

#include "gpuopt/Analysis/Nest.h"

namespace gpuopt::scheduling {

/// Prints a nest, planned or not, as pseudo-C with the user's names. Given a statement number, it
/// leaves out the outermost loops that do not hold that statement. It may throw isl::exception.
void printCode(NestOp nest, llvm::raw_ostream &out, std::optional<int64_t> statement = {});

} // namespace gpuopt::scheduling

#endif
