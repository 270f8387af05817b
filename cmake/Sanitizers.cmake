option(GPUOPT_SANITIZE "Build gpuopt's own code with AddressSanitizer and UBSan" OFF)
if(GPUOPT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -gline-tables-only)
  add_link_options(-fsanitize=address,undefined)
  # The runtime goes into libraries that may need only libc, so there UBSan traps and ASan is off.
  cmake_language(DEFER CALL target_compile_options GPUOptRuntime PRIVATE
    -fsanitize=undefined -fsanitize-trap=undefined)
endif()
