#ifndef GPUOPT_FRONTEND_INFLUENCES_H
#define GPUOPT_FRONTEND_INFLUENCES_H

#include "Invariants.h"

namespace gpuopt::frontend {

/// Whether the nest gains by knowing the numbers that are loaded on entry. It does not by a loop's
/// length alone, nor by an offset into what is only read: kernels that load those run in parallel.
bool gainsByEntryValues(const Prologue &prologue);

/// Refuses an access to a table of pointers whose subscripts depend on what the function writes,
/// since the stub must find the rows before anything runs.
void checkRowsAreKnown(Emitter &b, const Prologue &prologue, Invariants &invariants);

} // namespace gpuopt::frontend

#endif
