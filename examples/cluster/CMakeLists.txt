cmake_minimum_required(VERSION 3.21)
project(cluster CXX)

add_executable(cluster main.cpp cluster.cpp gravity.cpp sphere.cpp)
target_compile_features(cluster PRIVATE cxx_std_17)

find_package(gpuopt)
if(gpuopt_FOUND)
  gpuopt_offload(cluster FUNCTIONS Cluster::advance Cluster::energy)
endif()
