// The surveys of tables of pointers as C functions, which take what `gpuopt_describe` takes.

#ifndef GPUOPT_HOST_SURVEYCODE_H
#define GPUOPT_HOST_SURVEYCODE_H

#include "HostCode.h"
#include "gpuopt/Dialect/Survey.h"

namespace gpuopt::host {

std::string surveyFunction(Survey kind, mlir::BlockArgument table);

mlir::FailureOr<std::string> emitSurveys(const Signature &signature, const Tables &tables);

} // namespace gpuopt::host

#endif
