option(GPUOPT_SANITIZE "Build gpuopt's own code with AddressSanitizer and UBSan" OFF)
if(GPUOPT_SANITIZE)
  # The installed libraries pass it on to the projects that link them.
  set(GPUOPT_SANITIZER_FLAG -fsanitize=address,undefined)
  add_compile_options(${GPUOPT_SANITIZER_FLAG} -gline-tables-only)
  add_link_options(${GPUOPT_SANITIZER_FLAG})
  # The runtime goes into libraries that may need only libc, so there UBSan traps and ASan is off.
  cmake_language(DEFER CALL target_compile_options GPUOptRuntime PRIVATE
    -fsanitize=undefined -fsanitize-trap=undefined)
endif()
