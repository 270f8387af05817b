cmake_minimum_required(VERSION 3.21)
project(plate C)

add_executable(plate main.c plate.c solver.c material.c timer.c)
target_link_libraries(plate PRIVATE m)

find_package(gpuopt)
if(gpuopt_FOUND)
  gpuopt_offload(plate FUNCTIONS solve)
endif()
