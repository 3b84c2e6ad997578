anesim_library(verify PUBLIC anesim::compiler PRIVATE ${CMAKE_DL_LIBS})
# The reference's inner loops need the vectoriser, which leaves comparisons alone if they may trap.
set_source_files_properties(kernels/reference.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-fno-trapping-math")

if(ANESIM_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(ANESIM_CUDA AND CMAKE_CUDA_COMPILER)
  add_subdirectory(cuda)
  install(TARGETS anesim_cuda)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(SOURCE gpu_loader.cpp PROPERTY COMPILE_DEFINITIONS
    ANESIM_CUDA_LIBRARY="$<TARGET_FILE_NAME:anesim_cuda>" ANESIM_BIN_TO_LIB="${bin_to_lib}")
else()
  message(STATUS "The CUDA back end is left out: it needs nvcc and ANESIM_CUDA=ON")
endif()
target_link_libraries(anesim_verify PRIVATE nlohmann_json::nlohmann_json)
