#include "anesim/traces/result/sweep_table.hpp"

#include <cmath>

#include "anesim/base/table.hpp"
#include "anesim/traces/result/json.hpp"

namespace anesim::traces {
namespace {

/// The row's objectives, negated where they are maximised, so that lower is always better.
std::vector<double> costs_of(const SweepRow& row, const std::vector<Objective>& objectives) {
  std::vector<double> costs;
  costs.reserve(objectives.size());
  for (const auto& [key, maximise] : objectives)
    costs.push_back(row.scalars.at(key) * (maximise ? -1 : 1));
  return costs;
}

/// A CSV cell keeps every digit, and writes a whole number without an exponent.
std::string cell(const Scalars& scalars, const std::string& key) {
  const auto found = scalars.find(key);
  if (found == scalars.end()) return "";
  const double value = found->second;
  return value == std::floor(value) ? fmt::format("{:.0f}", value) : fmt::format("{}", value);
}

std::string format_scalar(const std::string& key, double value) {
  if (key.ends_with("_us")) return format_time(value);
  if (key.ends_with("_uj")) return format_energy(value);
  if (key.ends_with("_bytes")) return format_bytes(Bytes(convert<int64_t>(value)));
  return value < 1000 ? fmt::format("{:.3g}", value) : format_count(value);
}

TableRow start_of_row(const std::string& first, const std::vector<std::string>& rest) {
  TableRow row{first};
  row.insert(row.end(), rest.begin(), rest.end());
  return row;
}

}  // namespace

void mark_pareto_front(SweepTable& table) {
  std::map<std::string_view, std::vector<std::pair<std::vector<double>, SweepRow*>>> by_model;
  for (SweepRow& row : table.rows) {
    row.pareto = false;
    if (row.error.empty()) by_model[row.model].emplace_back(costs_of(row, table.objectives), &row);
  }
  for (auto& [model, rows] : by_model) {
    // In this order, only an earlier row can beat a later one.
    std::ranges::sort(rows);
    std::vector<const std::vector<double>*> front;
    for (const auto& entry : rows) {
      const std::vector<double>& costs = entry.first;
      entry.second->pareto = std::ranges::none_of(front, [&](const std::vector<double>* other) {
        return *other != costs && std::ranges::equal(*other, costs, std::less_equal{});
      });
      if (entry.second->pareto && (front.empty() || *front.back() != costs))
        front.push_back(&costs);
    }
  }
}

std::string format_sweep_csv(const SweepTable& table) {
  auto keys = scalars_of({});
  for (const auto& entry : scalars_of_runtimes()) {
    const auto has_it = [&](const SweepRow& row) { return row.scalars.contains(entry.first); };
    if (std::ranges::any_of(table.rows, has_it)) keys.push_back(entry);
  }
  TableRow header = start_of_row("model", table.axes);
  for (const auto& entry : keys) header.push_back(entry.first);
  const std::span<const Objective> compared(table.objectives.data(),
                                            table.baseline.empty() ? 0 : table.objectives.size());
  for (const Objective& objective : compared) header.push_back(objective.key + "_vs_baseline");
  header.insert(header.end(), {"pareto", "error"});

  std::string text = format_csv_row(header);
  for (const SweepRow& row : table.rows) {
    TableRow cells = start_of_row(row.model, row.values);
    for (const auto& entry : keys) cells.push_back(cell(row.scalars, entry.first));
    for (const Objective& objective : compared) cells.push_back(cell(row.relative, objective.key));
    cells.insert(cells.end(), {row.pareto ? "1" : "0", row.error});
    text += format_csv_row(cells);
  }
  return text;
}

std::string format_sweep_summary(const SweepTable& table) {
  constexpr std::size_t kShown = 12;
  std::map<std::string_view, std::vector<const SweepRow*>> fronts;
  std::vector<const SweepRow*> failed;
  for (const SweepRow& row : table.rows) {
    if (row.pareto) fronts[row.model].push_back(&row);
    if (!row.error.empty()) failed.push_back(&row);
  }
  std::vector<TableRow> rows{start_of_row("Pareto front", table.axes)};
  for (const Objective& objective : table.objectives) rows[0].push_back(objective.key);
  std::size_t on_front = 0;
  for (auto& [model, front] : fronts) {
    std::ranges::stable_sort(front, {},
                             [&](const SweepRow* row) { return costs_of(*row, table.objectives); });
    on_front += front.size();
    // A long front is shown by points spread along it.
    const std::size_t count = std::min(kShown, front.size());
    for (std::size_t i = 0; i < count; ++i) {
      const SweepRow& row = *front[count == 1 ? 0 : i * (front.size() - 1) / (count - 1)];
      TableRow& cells = rows.emplace_back(start_of_row(row.model, row.values));
      for (const auto& [key, maximise] : table.objectives) {
        cells.push_back(format_scalar(key, row.scalars.at(key)));
        if (row.relative.contains(key))
          cells.back() += fmt::format(" ({:.2f}x)", row.relative.at(key));
      }
    }
  }
  std::string text =
      on_front > 0 ? format_table(rows, "l" + std::string(rows[0].size() - 1, 'r')) + '\n' : "";
  text += fmt::format("{} points: {} on the front, {} with an error.\n", table.rows.size(),
                      on_front, failed.size());
  if (!failed.empty())
    text += printable(fmt::format("The first error, at {}: {}",
                                  join(start_of_row(failed[0]->model, failed[0]->values), " "),
                                  failed[0]->error)) +
            '\n';
  return text;
}

}  // namespace anesim::traces
