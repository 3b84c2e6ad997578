# Built in every configuration, so that the targets are compiled and linted without libFuzzer.
add_library(anesim_fuzz_targets OBJECT coreml.cpp hub.cpp main.cpp models.cpp onnx_mutator.cpp programs.cpp sparse.cpp yaml.cpp)
anesim_options(anesim_fuzz_targets)
anesim_unity(anesim_fuzz_targets)
target_include_directories(anesim_fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(anesim_fuzz_targets PUBLIC anesim::driver onnx_proto)
if(NOT ANESIM_FUZZ)
  return()
endif()

# libFuzzer refuses to replay seeds through a program that has no coverage counters at all.
target_compile_options(anesim_fuzz_targets PRIVATE -fsanitize=fuzzer-no-link)
add_executable(anesim_fuzz)
target_link_libraries(anesim_fuzz PRIVATE anesim_fuzz_targets -fsanitize=fuzzer)

file(GLOB targets RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/seeds seeds/*)
foreach(target IN LISTS targets)
  add_test(NAME Fuzz.${target} COMMAND anesim_fuzz -runs=0 ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${target})
  set_tests_properties(Fuzz.${target} PROPERTIES ENVIRONMENT ANESIM_FUZZ_TARGET=${target})
endforeach()
