gpuopt_executable(gpuopt-fuzz-compile Inputs/Compile.cpp USES GPUOptDriver)

# It travels in packs, so it needs only glibc, whatever the build's flags.
add_executable(gpuopt-fuzz-run Inputs/runner/compare.c Inputs/runner/data.c Inputs/runner/run.c)
target_compile_options(gpuopt-fuzz-run PRIVATE -O2 -g0 -fno-sanitize=all)
target_link_options(gpuopt-fuzz-run PRIVATE -fno-sanitize=all)
target_link_libraries(gpuopt-fuzz-run PRIVATE m)
