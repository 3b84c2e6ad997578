#include "anesim/traces/result/loop_nest.hpp"

#include "anesim/isa/units/unit_model.hpp"

namespace anesim::traces {
namespace {

/// Timeloop's name for each `isa::Loop`.
constexpr auto kDimensions = names("N", "G", "K", "P", "Q", "C");
static_assert(kDimensions.size() == kCount<isa::Loop>);

constexpr std::string_view kFor = "for ";

void add_loop(std::vector<std::string>& lines, const isa::InnerLoop& loop) {
  if (loop.count == 1) return;
  lines.push_back(fmt::format("{}{} in [0:{})", kFor, loop.dimension, loop.count));
  if (!loop.spread_over.empty()) lines.back() += fmt::format(" (Spatial-{})", loop.spread_over);
}

}  // namespace

std::vector<std::string> describe_loop_nest(const isa::Task& task, int64_t tasks,
                                            const isa::Target& target) {
  std::vector<std::string> lines{"DRAM"};
  add_loop(lines, {"task", tasks});
  for (const isa::Loop loop : isa::loop_nest(task))
    add_loop(lines, {kDimensions.at(static_cast<std::size_t>(loop)), isa::trip_count(task, loop)});
  lines.emplace_back("On chip");
  const isa::Tile tile{{task.region.origin, task.tile}, 0, task.depth_tile};
  for (const isa::InnerLoop& loop : isa::unit_model(task, target).inner_loops(task, tile, target))
    add_loop(lines, loop);
  return lines;
}

std::string format_loop_nest(const std::vector<std::string>& lines) {
  std::string text;
  std::string indent = "| ";
  for (const std::string& line : lines) {
    const bool is_loop = line.starts_with(kFor);
    text += fmt::format("{}{}\n", is_loop ? indent : "", line);
    if (is_loop) indent += "  ";
  }
  return text;
}

}  // namespace anesim::traces
