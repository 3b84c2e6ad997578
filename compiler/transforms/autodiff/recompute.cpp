#include "anesim/compiler/transforms/autodiff/recompute.hpp"

#include <cmath>
#include <numeric>

#include "anesim/compiler/ir/builder.hpp"
#include "anesim/compiler/transforms/layers.hpp"

namespace anesim::compiler {
namespace {

class Recomputer {
 public:
  explicit Recomputer(Graph graph)
      : graph_(std::move(graph)), last_forward_reader_(graph_.size()), saved_(graph_.size()) {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      for (const NodeId input : graph_[id].inputs) {
        if (is_forward(id)) last_forward_reader_[input] = id;
        if (!is_forward(id) && is_forward(input)) saved_[input] = engine_bytes(graph_[input]).count;
      }
    }
  }

  Graph run() && {
    const std::vector<bool> is_dropped = dropped_values();
    std::vector<NodeId> moved(graph_.size());
    std::map<NodeId, NodeId> copies;
    Graph result{.outputs = graph_.outputs,
                 .states = graph_.states,
                 .sources = graph_.sources,
                 .macs = graph_.macs};
    Builder b(result);
    const auto for_backward = [&](auto& self, NodeId id, int64_t turn) -> NodeId {
      if (!is_dropped[id]) return moved[id];
      if (const auto found = copies.find(id); found != copies.end()) return found->second;
      Node copy = graph_[id];
      for (NodeId& input : copy.inputs) input = self(self, input, turn);
      copy.name = "recompute/" + copy.name;
      copy.origin = -1;
      copy.sources = {static_cast<int>(result.sources.size())};
      result.sources.push_back({.name = "recompute/" + graph_.label(graph_[id]),
                                .phase = isa::StepPhase::backward,
                                .turn = turn});
      return copies[id] = b.append(std::move(copy));
    };
    for (NodeId id = 0; id < graph_.size(); ++id) {
      Node node = graph_[id];
      for (NodeId& input : node.inputs)
        input = is_forward(id)
                    ? moved[input]
                    : for_backward(for_backward, input, graph_.main_source(graph_[id]).turn);
      moved[id] = b.append(std::move(node));
    }
    for (const NodeId input : graph_.inputs) result.inputs.push_back(moved[input]);
    for (Output& output : result.outputs) output.node = moved[output.node];
    return without_dead_nodes(std::move(result));
  }

 private:
  bool is_forward(NodeId id) const {
    return !graph_[id].inputs.empty() && graph_.main_source(graph_[id]).turn == 0;
  }

  /// For each node, the bytes of the forward values that are live just after it.
  Shape live_bytes() const {
    Shape live(graph_.size() + 1);
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (!is_forward(id) || last_forward_reader_[id] == 0) continue;
      live[id] += engine_bytes(graph_[id]).count;
      live[last_forward_reader_[id]] -= engine_bytes(graph_[id]).count;
    }
    std::partial_sum(live.begin(), live.end(), live.begin());
    return live;
  }

  /// The last node of each stretch but the final one. With n saved values, about the root of n
  /// stretches make the cuts and one stretch together smallest.
  std::vector<NodeId> cuts() const {
    const Shape live = live_bytes();
    Shape before(saved_.size());
    std::partial_sum(saved_.begin(), saved_.end(), before.begin());
    const auto count = std::ssize(saved_) - std::ranges::count(saved_, 0);
    const int64_t stretch = before.back() / std::max<int64_t>(std::llround(std::sqrt(count)), 1);
    std::vector<NodeId> found;
    for (int64_t done = 0; before.back() - done > stretch + stretch / 2;) {
      auto id = static_cast<NodeId>(std::ranges::upper_bound(before, done + stretch / 2) -
                                    before.begin());
      NodeId best = id;
      for (; before[id] <= done + stretch + stretch / 2; ++id) {
        if (live[id] <= live[best]) best = id;
      }
      found.push_back(best);
      done = before[best];
    }
    return found;
  }

  std::vector<bool> dropped_values() const {
    std::vector<bool> is_dropped(graph_.size());
    NodeId id = 0;
    for (const NodeId cut : cuts()) {
      for (; id <= cut; ++id)
        is_dropped[id] = is_forward(id) && !graph_[id].on_host && last_forward_reader_[id] <= cut;
    }
    return is_dropped;
  }

  Graph graph_;
  std::vector<NodeId> last_forward_reader_;
  Shape saved_;  ///< For each node, its bytes if the backward pass reads it.
};

}  // namespace

Graph transforms::recompute(Graph graph) { return Recomputer(std::move(graph)).run(); }

}  // namespace anesim::compiler
