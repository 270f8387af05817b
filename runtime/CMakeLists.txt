# What `gpuopt build` links into the user's libraries. Its flags do not follow the build type,
# since those libraries may depend on nothing but libc and libm.
add_library(GPUOptRuntime STATIC
  alarms.c
  call.c
  chains.c
  constants.c
  cuda.c
  cuda_textures.c
  driver.c
  errors.c
  hip.c
  inspection.c
  observer.c
  overlap.c
  pages.c
  python.c
  ranges.c
  scratch.c
  session.c
  simulated.c
  staging.c
  textures.c
  transfer.c
  views.c
  simulator/copies.c
  simulator/fetch.c
  simulator/fiber.c
  simulator/report.c
  simulator/shadow.c
  simulator/simulator.c
  simulator/threads.c)
target_compile_options(GPUOptRuntime PRIVATE
  -O2 -g0 -fPIC -fvisibility=hidden -fno-sanitize=all -fno-profile-instr-generate -fno-lto)

add_library(GPUOptEmbeddedRuntime STATIC embed.c)
add_dependencies(GPUOptEmbeddedRuntime GPUOptRuntime)
set_target_properties(GPUOptEmbeddedRuntime PROPERTIES C_STANDARD 23)
target_compile_definitions(GPUOptEmbeddedRuntime PRIVATE
  GPUOPT_RUNTIME_ARCHIVE="$<TARGET_FILE:GPUOptRuntime>")
set_source_files_properties(embed.c PROPERTIES
  OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/libGPUOptRuntime.a)

add_subdirectory(runner)
