#include "Tree.h"
#include "gpuopt/Schedule/Primitives.h"

using namespace mlir;

namespace gpuopt::scheduling {

LogicalResult rename(LoopOp loop, StringRef name, Location loc) {
  if (loop.getName() != name && failed(checkNewName(loop, name, loc)))
    return failure();
  loop.setName(name);
  return success();
}

} // namespace gpuopt::scheduling
