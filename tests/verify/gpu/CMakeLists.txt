# The GPU check as a project of its own, for a machine that has only nvcc and CMake.
cmake_minimum_required(VERSION 3.22)
project(anesim_gpu_check LANGUAGES CXX)

get_filename_component(checkout ../../.. ABSOLUTE)
add_subdirectory(${checkout}/verify/cuda cuda)

add_executable(anesim_gpu_check check.cpp ../seeded_job.cpp ${checkout}/verify/kernels/reference.cpp)
target_compile_features(anesim_gpu_check PRIVATE cxx_std_20)
target_compile_options(anesim_gpu_check PRIVATE -ffp-contract=off -fno-trapping-math)
target_include_directories(anesim_gpu_check PRIVATE ${checkout})
target_link_libraries(anesim_gpu_check PRIVATE anesim_cuda)
