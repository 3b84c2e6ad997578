anesim_library(isa PUBLIC anesim::base PRIVATE yaml-cpp::yaml-cpp)
