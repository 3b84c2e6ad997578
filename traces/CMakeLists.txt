anesim_library(traces PUBLIC anesim::isa PRIVATE nlohmann_json::nlohmann_json)
