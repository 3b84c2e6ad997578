// A result as SCALE-Sim's three reports, so that scripts that read those go on working.
// docs/guides/other-simulators.md says what each column holds.
#pragma once

#include "anesim/traces/result/result.hpp"

namespace anesim::traces {

struct ReportFile {
  std::string name;
  std::string text;
};

/// Each has a row for every layer on the array, in the order in which they run.
std::vector<ReportFile> scale_sim_reports(const Result& result);

}  // namespace anesim::traces
