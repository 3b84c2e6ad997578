anesim_library(traces PUBLIC anesim::isa PRIVATE nlohmann_json::nlohmann_json)

# Scripts run in this order, so main.js is last.
set(page
  common/page.css common/format.js common/dom.js common/chart.js common/table.js
  run/report.html run/report.css run/state.js run/overview.js run/time_axis.js run/timeline.js
  run/sram_map.js run/roofline.js run/layer_table.js run/layer_detail.js run/main.js)
list(TRANSFORM page PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/report/)
add_custom_command(OUTPUT report_page.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${page}" -DOUTPUT=report_page.cpp
    -DHEADER=anesim/traces/report/page.hpp -DFUNCTION=anesim::traces::report_page
    -P ${PROJECT_SOURCE_DIR}/cmake/Page.cmake
  DEPENDS ${page} ${PROJECT_SOURCE_DIR}/cmake/Page.cmake VERBATIM)
target_sources(anesim_traces PRIVATE report_page.cpp)
