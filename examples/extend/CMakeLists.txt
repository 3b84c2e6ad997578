# A program that adds a pass, an array, a timing policy and a weight format to an installed anesim.
# Configure it with -DCMAKE_PREFIX_PATH=INSTALL_PREFIX. docs/guides/extending.md explains it.
cmake_minimum_required(VERSION 3.25)
project(anesim_extend LANGUAGES CXX)

find_package(anesim REQUIRED)
find_package(GTest REQUIRED)
add_executable(anesim_extend extend_test.cpp)
target_link_libraries(anesim_extend PRIVATE anesim::anesim GTest::gtest)

enable_testing()
add_test(NAME anesim_extend COMMAND anesim_extend)
