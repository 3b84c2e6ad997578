anesim_library(driver EXCLUDE cli
  PUBLIC anesim::compiler anesim::simulator anesim::verify PRIVATE spdlog::spdlog nlohmann_json::nlohmann_json
  yaml-cpp::yaml-cpp SQLite::SQLite3)
add_library(anesim::anesim ALIAS anesim_driver)

# Results name the code that made them, so that an edit never passes for the same build.
set(sources "")
foreach(folder base isa compiler traces simulator verify driver)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.[ch]pp
    ${PROJECT_SOURCE_DIR}/${folder}/*.cu ${PROJECT_SOURCE_DIR}/${folder}/*.cuh
    ${PROJECT_SOURCE_DIR}/${folder}/*.html ${PROJECT_SOURCE_DIR}/${folder}/*.css
    ${PROJECT_SOURCE_DIR}/${folder}/*.js)
  list(APPEND sources ${found})
endforeach()
add_custom_command(OUTPUT version.cpp
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${sources}" -DVERSION=${PROJECT_VERSION} -DOUTPUT=version.cpp
    -P ${PROJECT_SOURCE_DIR}/cmake/BuildHash.cmake
  DEPENDS ${sources} ${PROJECT_SOURCE_DIR}/cmake/BuildHash.cmake VERBATIM)
target_sources(anesim_driver PRIVATE version.cpp)

find_package(CLI11 REQUIRED)
file(GLOB cli CONFIGURE_DEPENDS cli/*.cpp)
add_executable(anesim ${cli})
anesim_options(anesim)
anesim_unity(anesim)
# Compiling a large graph is mostly small allocations, which mimalloc makes about a quarter faster.
# libstdc++ must come first, because mimalloc's own `new` aborts where it should throw.
find_package(mimalloc QUIET)
if(mimalloc_FOUND AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_link_libraries(anesim PRIVATE stdc++ -Wl,--push-state,--no-as-needed mimalloc -Wl,--pop-state)
  target_compile_definitions(anesim PRIVATE ANESIM_MIMALLOC)
endif()
target_link_libraries(anesim PRIVATE anesim::driver CLI11::CLI11)
# Only sweeps use SQLite, but loading its shared library delays every command by a millisecond.
cmake_path(REPLACE_EXTENSION SQLite3_LIBRARY .a OUTPUT_VARIABLE sqlite_archive)
if(EXISTS ${sqlite_archive})
  target_link_libraries(anesim PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,${sqlite_archive}>)
endif()
set_target_properties(anesim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(TARGET anesim_cuda)
  add_dependencies(anesim anesim_cuda)
endif()
install(TARGETS anesim)
