cmake_minimum_required(VERSION 3.25)
project(anesim VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Compiler and cycle-approximate simulator for a Neural Engine style accelerator")

option(ANESIM_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ANESIM_CUDA "Build the CUDA back end if nvcc is found" ON)
option(ANESIM_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
include(cmake/Dependencies.cmake)
include(cmake/Library.cmake)

add_subdirectory(base)
add_subdirectory(isa)
add_subdirectory(compiler)
add_subdirectory(traces)
add_subdirectory(simulator)
add_subdirectory(verify)
add_subdirectory(driver)

if(ANESIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/anesim)
write_basic_package_version_file(anesimConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT anesimTargets NAMESPACE anesim:: DESTINATION ${package_dir})
install(FILES cmake/anesimConfig.cmake cmake/Dependencies.cmake
  ${PROJECT_BINARY_DIR}/anesimConfigVersion.cmake DESTINATION ${package_dir})
install(DIRECTORY configs DESTINATION ${CMAKE_INSTALL_DATADIR}/anesim)
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
