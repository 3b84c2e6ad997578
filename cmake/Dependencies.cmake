# What the libraries link. The installed package reads this file too.
find_package(PkgConfig REQUIRED)
pkg_check_modules(SystemC REQUIRED IMPORTED_TARGET systemc)
# libzip would load OpenSSL at the start of every command.
pkg_check_modules(Minizip REQUIRED IMPORTED_TARGET minizip)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Boost REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
# ONNX's package uses Protobuf's target without looking for it.
find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)

# pthreadpool comes without a CMake package.
if(NOT TARGET pthreadpool::pthreadpool)
  find_library(PTHREADPOOL_LIBRARY pthreadpool REQUIRED)
  find_path(PTHREADPOOL_INCLUDE_DIR pthreadpool.h REQUIRED)
  add_library(pthreadpool::pthreadpool UNKNOWN IMPORTED)
  set_target_properties(pthreadpool::pthreadpool PROPERTIES
    IMPORTED_LOCATION ${PTHREADPOOL_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${PTHREADPOOL_INCLUDE_DIR})
endif()

# yaml-cpp gained its namespace in 0.8.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp INTERFACE IMPORTED)
  target_link_libraries(yaml-cpp::yaml-cpp INTERFACE yaml-cpp)
endif()
