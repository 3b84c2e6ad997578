find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "^${CMAKE_CURRENT_SOURCE_DIR}/(fuzz|released|verify/gpu)/")
add_executable(anesim_tests ${sources})
anesim_options(anesim_tests)
anesim_unity(anesim_tests)
# Tests spend their time in the libraries, and optimising their macros only slows the build.
target_compile_options(anesim_tests PRIVATE -O0)
# The exception is the file that holds the CUDA kernels.
set_property(SOURCE verify/launcher.cpp PROPERTY COMPILE_OPTIONS -O2)
target_include_directories(anesim_tests PRIVATE ${PROJECT_SOURCE_DIR})
# Only one file knows these paths, so that the others compile alike in every checkout.
set_property(SOURCE support/files.cpp PROPERTY COMPILE_DEFINITIONS
  ANESIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}" ANESIM_PROGRAM="$<TARGET_FILE:anesim>")
set_property(SOURCE verify/backend_test.cpp PROPERTY COMPILE_DEFINITIONS
  ANESIM_CUDA_BUILT=$<TARGET_EXISTS:anesim_cuda>)
set_source_files_properties(simulator/engine/own_model_test.cpp simulator/engine/tlm_engine_test.cpp PROPERTIES
  COMPILE_DEFINITIONS SC_CPLUSPLUS=201703L SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(anesim_tests PRIVATE
  PkgConfig::SystemC anesim::driver GTest::gtest onnx_proto nlohmann_json::nlohmann_json)
add_dependencies(anesim_tests anesim)
gtest_discover_tests(anesim_tests DISCOVERY_MODE PRE_TEST)

add_subdirectory(fuzz)
include(Installed.cmake)

if(TARGET anesim_cuda)
  # The tests look for the library beside their program, as anesim does.
  add_custom_command(TARGET anesim_tests POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
    $<TARGET_FILE:anesim_cuda> $<TARGET_FILE_NAME:anesim_cuda>)

  # This needs a GPU to run, but should always compile.
  add_executable(anesim_gpu_check verify/gpu/check.cpp verify/seeded_job.cpp)
  anesim_options(anesim_gpu_check)
  target_include_directories(anesim_gpu_check PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(anesim_gpu_check PRIVATE anesim::verify anesim_cuda)
endif()
