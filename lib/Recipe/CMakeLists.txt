gpuopt_library(GPUOptRecipe
  Bindings.cpp
  Budget.cpp
  DependenceQueries.cpp
  Estimates.cpp
  Queries.cpp
  Recipe.cpp
  Session.cpp
  SkeletonQueries.cpp
  Values.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/Library.cpp
  USES GPUOptCost GPUOptLimits GPUOptTransformOps PkgConfig::LUA
  PRECOMPILED NestHeaders)

set(folder ${PROJECT_SOURCE_DIR}/recipes)
file(GLOB_RECURSE modules CONFIGURE_DEPENDS ${folder}/*.lua)
add_custom_command(OUTPUT Library.cpp DEPENDS ${modules} EmbedLibrary.cmake
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -P ${CMAKE_CURRENT_SOURCE_DIR}/EmbedLibrary.cmake)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/Library.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR})
