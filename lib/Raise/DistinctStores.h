#ifndef GPUOPT_LIB_RAISE_DISTINCTSTORES_H
#define GPUOPT_LIB_RAISE_DISTINCTSTORES_H

#include "References.h"

namespace gpuopt::raising {

/// The statements that store through indirect subscripts, each with a loop whose iterations are
/// proved not to meet there.
llvm::SmallVector<std::pair<StatementOp, LoopOp>> findDistinctStores(Prologue &prologue,
                                                                     References &references);

} // namespace gpuopt::raising

#endif
