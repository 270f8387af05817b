// Inline SVG for the page, whose style sheet colours it.

#ifndef GPUOPT_LIB_EXPLAIN_PICTURES_H
#define GPUOPT_LIB_EXPLAIN_PICTURES_H

#include "gpuopt/Explain/Report.h"

namespace gpuopt::explain {

std::string escaped(llvm::StringRef text);

void drawGrid(llvm::raw_ostream &os, const KernelReport &kernel);
void drawTile(llvm::raw_ostream &os, const Tile &tile, int64_t warpSize);
void drawRoofline(llvm::raw_ostream &os, const KernelReport &kernel, const Product &product);

} // namespace gpuopt::explain

#endif
