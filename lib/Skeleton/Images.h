#ifndef GPUOPT_LIB_SKELETON_IMAGES_H
#define GPUOPT_LIB_SKELETON_IMAGES_H

#include "gpuopt/Skeleton/Slide.h"

namespace gpuopt::skeleton {

/// The image of a read with these subscripts of the coordinates, if they are a function of sums in
/// which points share elements, or leave out a loop of the band. `indices` are its statement's.
std::optional<Image> findImage(const Slide &slide, const Access &read,
                               const isl::pw_multi_aff &subscripts,
                               const isl::pw_multi_aff &indices);

} // namespace gpuopt::skeleton

#endif
