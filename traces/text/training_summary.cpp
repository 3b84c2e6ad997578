#include "anesim/traces/text/training_summary.hpp"

#include "anesim/base/table.hpp"
#include "anesim/traces/text/summary.hpp"

namespace anesim::traces {

std::string format_summary(const Training& training) {
  std::vector<TableRow> rows;
  for (const isa::StepPhase phase : all_of<isa::StepPhase>())
    rows.push_back(
        {std::string(name_of(phase)), format_time(training.phase_us[phase]),
         format_percent(training.phase_us[phase], training.step.latency_us()) + " of the step"});
  rows.push_back({"activations", format_bytes(training.saved_activation_bytes),
                  "saved for the backward pass"});
  rows.push_back(
      {"gradients", format_bytes(training.gradient_bytes),
       fmt::format("of {} parameters", format_count(static_cast<double>(training.parameters)))});
  rows.push_back({"optimizer", format_bytes(training.optimizer_state_bytes), "of state in fp32"});
  if (!training.losses.empty())
    rows.push_back({"loss", fmt::format("{:.4g}", training.losses.back()),
                    fmt::format("in step {}, and {:.4g} in the first", training.losses.size(),
                                training.losses.front())});
  return fmt::format("{}\n{}\n{}", format_summary(training.step), format_table(rows, "lrl"),
                     format_findings(training.step));
}

}  // namespace anesim::traces
