find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(anesim_tests ${sources})
anesim_options(anesim_tests)
# Tests spend their time in the libraries, and optimising their macros only slows the build.
target_compile_options(anesim_tests PRIVATE -O0)
target_include_directories(anesim_tests PRIVATE ${PROJECT_SOURCE_DIR})
# Only one file knows these paths, so that the others compile alike in every checkout.
set_property(SOURCE support/files.cpp PROPERTY COMPILE_DEFINITIONS
  ANESIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}" ANESIM_PROGRAM="$<TARGET_FILE:anesim>")
target_link_libraries(anesim_tests PRIVATE
  anesim::driver GTest::gtest hwy::hwy onnx_proto nlohmann_json::nlohmann_json)
add_dependencies(anesim_tests anesim)
gtest_discover_tests(anesim_tests DISCOVERY_MODE PRE_TEST)
