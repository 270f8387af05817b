// Searches a recipe's tunables. Progress goes to the standard output, and failures are reported as
// diagnostics. docs/tuning.md describes the search and the tuning file.

#ifndef GPUOPT_TUNE_TUNE_H
#define GPUOPT_TUNE_TUNE_H

#include "gpuopt/Harness/Pack.h"
#include "gpuopt/Tune/TunedRecipe.h"

namespace gpuopt {

struct TuneOptions {
  /// With one target.
  PackOptions pack;
  /// If not empty, the variants are packed into this folder, and not run.
  std::string packFolder;
  /// The most variants to time, with those of earlier runs; 0 for no limit.
  unsigned budget = 0;
  /// How many variants to compile at once; 0 for one on each core.
  unsigned jobs = 0;
  /// A variant is dropped if one of its kernels spills more bytes than this in each thread.
  unsigned maxSpillBytes = 0;
  /// A variant is dropped if it takes longer to compile; 0 for no limit.
  unsigned compileSeconds = 0;
};

enum class TuneStatus : uint8_t {
  done,
  refused,
  /// `PackOptions::arguments` do not fit the function.
  badArguments,
  /// Variants ran, and none passed its check.
  nonePassed,
};

/// Compiles in forked processes, so the caller must have no other threads.
TuneStatus tune(const TunedRecipe &recipe, const TuneOptions &options);

/// Adds what a pack's runner has written to the tuning file. A path is a file or the pack.
TuneStatus readPackResults(const TunedRecipe &recipe, llvm::ArrayRef<std::string> paths);

} // namespace gpuopt

#endif
