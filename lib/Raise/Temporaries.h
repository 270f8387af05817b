#ifndef GPUOPT_LIB_RAISE_TEMPORARIES_H
#define GPUOPT_LIB_RAISE_TEMPORARIES_H

#include "References.h"

namespace gpuopt::raising {

/// Splits each local variable into live ranges. A range within one iteration of one statement gets
/// a `memref.alloca` there, and its references are dropped. Any other gets a `gpuopt.temporary`.
void makeTemporaries(Prologue &prologue, const Outline &outline, References &references);

} // namespace gpuopt::raising

#endif
