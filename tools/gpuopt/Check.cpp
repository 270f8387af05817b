#include "TrialOptions.h"

using namespace gpuopt;

static int check(mlir::MLIRContext &context);

static Command command("check", "Run the kernels against the original C on random inputs", check);
static TrialOptions trialOptions(command, /*defaultTimeout=*/600);

static int check(mlir::MLIRContext &context) { return trialOptions.run(context, {}, "sim"); }
