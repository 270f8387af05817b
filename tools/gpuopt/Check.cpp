#include "TrialOptions.h"

using namespace gpuopt;

static int check(mlir::MLIRContext &context);

static Command command("check", "Run the kernels against the original C on random inputs", check,
                       {{"Check a recipe on the simulator", "gpuopt check sgemm.lua"},
                        {"Check the automatic schedule, with one size fixed",
                         "gpuopt check sgemm.c --function sgemm --arg n=100"},
                        {"Check on this machine's GPU", "gpuopt check sgemm.lua --target sm_90"}});
static TrialOptions trialOptions(command, /*defaultTimeout=*/600);

static int check(mlir::MLIRContext &context) { return trialOptions.run(context, {}, "sim"); }
