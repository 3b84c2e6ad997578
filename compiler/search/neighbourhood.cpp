#include "anesim/compiler/search/neighbourhood.hpp"

#include <map>

#include "anesim/compiler/ir/stored_weights.hpp"
#include "anesim/compiler/schedule/tile/tiler.hpp"

namespace anesim::compiler {

bool Neighbourhoods::can_simulate(int index) const {
  return std::ranges::none_of(schedule_.groups[index].layers, [&](int layer) {
    const auto& weights = network_.graph[network_.layers[layer].node].weights;
    return network_.layers[layer].is_standalone() ||
           (weights && weights->streamed && weights->is_sparse() && weights->coded);
  });
}

std::pair<int, int> Neighbourhoods::around(int index) const {
  const auto counts = [&](int other) {
    return other >= 0 && other < std::ssize(schedule_.groups) && can_simulate(other) &&
           !schedule_.groups[other].is_cascade();
  };
  int first = index;
  int last = index;
  while (index - first < reach_ && counts(first - 1)) --first;
  while (last - index < reach_ && counts(last + 1)) ++last;
  return {first, last};
}

std::vector<AlikeGroups> Neighbourhoods::find_alike(std::span<const int> chosen,
                                                    std::span<const double> scores) const {
  std::map<std::string, int> known;
  std::vector<int> kinds;
  for (int index = 0; index < std::ssize(schedule_.groups); ++index) {
    const LayerGroup& group = schedule_.groups[index];
    std::string text = fmt::format("{} {} {} {}", group.workspace_size.count, group.band,
                                   group.batches, group.strips);
    for (const int layer : can_simulate(index) ? group.layers : std::vector<int>{})
      text += task_signature(placed_task(network_, schedule_, layer, index), network_.target);
    kinds.push_back(known.try_emplace(text, known.size()).first->second);
  }
  std::map<std::vector<int>, AlikeGroups> found;
  for (const int index : chosen) {
    const auto [first, last] = around(index);
    std::vector<int> key(kinds.begin() + first, kinds.begin() + last + 1);
    key.push_back(index - first);
    found[key].groups.push_back(index);
    found[key].score += scores[index];
  }
  std::vector<AlikeGroups> all;
  all.reserve(found.size());
  for (auto& entry : found) all.push_back(std::move(entry.second));
  std::ranges::stable_sort(all, std::greater{}, &AlikeGroups::score);
  return all;
}

}  // namespace anesim::compiler
