# What `gpuopt build` links into the user's libraries. Its flags do not follow the build type,
# since those libraries may depend on nothing but libc and libm.
add_library(GPUOptRuntime STATIC
  alarms.c
  announcements.c
  call.c
  chains.c
  checking.c
  check.c
  claims.c
  coherence.c
  constants.c
  copies.c
  cuda.c
  cuda_textures.c
  driver.c
  entry.c
  errors.c
  frames.c
  gpus.c
  half.c
  hip.c
  host_access.c
  inspection.c
  keep.c
  lanes.c
  late_inputs.c
  mirrors.c
  observer.c
  overlap.c
  packing.c
  pages.c
  placement.c
  process.c
  python.c
  ranges.c
  recall.c
  runs.c
  same_array.c
  scratch.c
  session.c
  shadows.c
  simulated.c
  snapshots.c
  speculation.c
  staging.c
  stores.c
  surveys.c
  tables.c
  tensors.c
  textures.c
  transfer.c
  undo.c
  views.c
  runner/noise.c
  simulator/async_copies.c
  simulator/fetch.c
  simulator/fiber.c
  simulator/matrices.c
  simulator/pieces.c
  simulator/report.c
  simulator/shadow.c
  simulator/simulator.c
  simulator/tensor_copies.c
  simulator/threads.c)
target_compile_options(GPUOptRuntime PRIVATE
  -O2 -g0 -fPIC -fvisibility=hidden -fno-sanitize=all -fno-profile-instr-generate -fno-lto
  -fsigned-char -ffp-contract=off)
set_target_properties(GPUOptRuntime PROPERTIES C_COMPILER_LAUNCHER "${CMAKE_CXX_COMPILER_LAUNCHER}")

add_library(GPUOptUnversioned SHARED unversioned.c)
target_compile_options(GPUOptUnversioned PRIVATE -w -g0 -fno-builtin -fno-sanitize=all)
target_link_options(GPUOptUnversioned PRIVATE -nostdlib -fno-sanitize=all LINKER:-soname,libpthread.so.0)
set_target_properties(GPUOptUnversioned PROPERTIES NO_SONAME ON PREFIX "" OUTPUT_NAME unversioned)

add_library(GPUOptEmbeddedRuntime STATIC embed.c)
add_dependencies(GPUOptEmbeddedRuntime GPUOptRuntime GPUOptUnversioned)
set_target_properties(GPUOptEmbeddedRuntime PROPERTIES C_STANDARD 23)
target_compile_definitions(GPUOptEmbeddedRuntime PRIVATE
  GPUOPT_RUNTIME_ARCHIVE="$<TARGET_FILE:GPUOptRuntime>"
  GPUOPT_UNVERSIONED="$<TARGET_FILE:GPUOptUnversioned>")
set_source_files_properties(embed.c PROPERTIES OBJECT_DEPENDS
  "${CMAKE_CURRENT_BINARY_DIR}/libGPUOptRuntime.a;${CMAKE_CURRENT_BINARY_DIR}/unversioned.so")

add_subdirectory(runner)
add_subdirectory(aarch64)
