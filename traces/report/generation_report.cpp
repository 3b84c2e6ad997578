// The data of a generation's report. The script in generation/ draws it.
#include <nlohmann/json.hpp>

#include <map>

#include "anesim/traces/report/page.hpp"
#include "anesim/traces/report/report.hpp"
#include "anesim/traces/result/json.hpp"

namespace anesim::traces {

std::string format_report(const Generation& generation) {
  nlohmann::json data = nlohmann::json::parse(format_json(generation));
  for (const auto& [key, result] :
       {std::pair("prefill", &generation.prefill), std::pair("decode", &generation.decode)}) {
    nlohmann::json& phase = data[key];
    // The page shows kinds of work, so thousands of layers need not make it large.
    phase.erase("layers");
    phase.erase("remarks");
    std::map<std::string_view, double> kinds{{"dispatch", result->dispatch_us},
                                             {"host", result->host_us}};
    for (const LayerResult& layer : result->layers)
      kinds[name_of(layer.kind)] += result->target.microseconds(layer.cycles());
    phase["kinds"] = kinds;
  }
  return fill_page(generation_page(), data.dump());
}

}  // namespace anesim::traces
