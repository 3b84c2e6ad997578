// The data of a solver's report. The script in solution/ draws it.
#include "anesim/traces/report/page.hpp"
#include "anesim/traces/report/report.hpp"
#include "anesim/traces/result/json.hpp"

namespace anesim::traces {

std::string format_report(const Solution& solution) {
  return fill_page(solution_page(), format_json(solution));
}

}  // namespace anesim::traces
