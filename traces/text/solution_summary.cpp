#include "anesim/traces/text/solution_summary.hpp"

#include "anesim/base/table.hpp"
#include "anesim/traces/text/summary.hpp"

namespace anesim::traces {

std::string format_summary(const Solution& solution) {
  const Result& product = solution.product;
  const std::vector<TableRow> rows{
      {"residual", fmt::format("{:.3g}", solution.residual),
       fmt::format("{} the tolerance of {}", solution.converged ? "within" : "above",
                   solution.tolerance)},
      {"iterations", std::to_string(solution.iterations),
       fmt::format("of {}; refinements in fp64: {}", solution.method, solution.refinements)},
      {"latency", format_time(solution.latency_us()),
       fmt::format("{} products take {}, and the host {}", solution.products,
                   format_time(solution.engine_us), format_time(solution.host_us))},
      {"one product", format_time(product.latency_us()),
       fmt::format("with {} of dispatch; it moves {}", format_time(product.dispatch_us),
                   product.dram_read_bytes() + product.dram_write_bytes())},
      {"energy", format_energy(solution.energy_uj),
       "in the engine and in memory, without the host's cores"},
  };
  return fmt::format("{} on {}\n{}\nOf one product:\n{}", printable(product.model),
                     printable(product.target.name), format_table(rows, "lrl"),
                     format_findings(product));
}

}  // namespace anesim::traces
