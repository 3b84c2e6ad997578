anesim_library(compiler MERGE compiler/schedule compiler/transforms
  PUBLIC anesim::isa PRIVATE Boost::headers PkgConfig::Minizip
  onnx_proto yaml-cpp::yaml-cpp nlohmann_json::nlohmann_json)
# The evaluator's inner loops need the vectoriser.
set_source_files_properties(ir/op_linear.cpp PROPERTIES COMPILE_OPTIONS -O3)
