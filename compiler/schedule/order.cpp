#include "anesim/compiler/schedule/order.hpp"

namespace anesim::compiler {
namespace {

/// The sizes in SRAM of the tensors written by a layer and by those after it, up to the next fork
/// or join.
struct Branch {
  Bytes total;
  Bytes largest;
};

Bytes output_size(const Network& network, int layer) {
  Bytes size;
  for (const int buffer : network.writes(layer)) size += network.sram_size(buffer);
  return size;
}

Dag layer_dag(const Network& network) {
  Dag dag(static_cast<int>(network.layers.size()));
  for (const Buffer& buffer : network.buffers) {
    for (const int writer : buffer.writers) {
      for (const int reader : buffer.readers) {
        if (writer < reader) dag.add_edge(writer, reader);
      }
    }
  }
  return dag;
}

std::vector<Branch> measure_branches(const Network& network, const Dag& dag) {
  std::vector<Branch> branches(network.layers.size());
  for (int layer = static_cast<int>(branches.size()) - 1; layer >= 0; --layer) {
    const Bytes own = output_size(network, layer);
    const std::vector<int> next = dag.successors(layer);
    const Branch rest =
        next.size() == 1 && dag.predecessors(next[0]).size() == 1 ? branches[next[0]] : Branch{};
    branches[layer] = {own + rest.total, std::max(own, rest.largest)};
  }
  return branches;
}

/// Each layer's position in a depth-first post-order from the outputs. Among a layer's inputs,
/// those that go to DRAM anyway, such as the right-hand matrix of a product, are visited first.
std::vector<int> demand_ranks(const Network& network, const Dag& dag) {
  const int count = static_cast<int>(network.layers.size());
  std::vector<int> ranks(count, -1);
  std::vector<int> stack;
  for (int layer = count - 1; layer >= 0; --layer) {
    if (dag.successors(layer).empty()) stack.push_back(layer);
  }
  for (int next = 0; !stack.empty();) {
    const int layer = stack.back();
    std::vector<int> unranked = dag.predecessors(layer);
    std::erase_if(unranked, [&](int earlier) { return ranks[earlier] >= 0; });
    if (unranked.empty()) {
      if (ranks[layer] < 0) ranks[layer] = next++;
      stack.pop_back();
    }
    std::ranges::sort(unranked, {}, [&](int earlier) {
      return std::pair(network.buffers[network.writes(earlier)[0]].needs_dram, -earlier);
    });
    stack.insert(stack.end(), unranked.begin(), unranked.end());
  }
  return ranks;
}

}  // namespace

void check_order(const Network& network, const std::vector<int>& order) {
  const Dag dag = layer_dag(network);
  std::vector<bool> done(network.layers.size());
  for (const int layer : order) {
    if (done[layer]) refuse("the order has '{}' twice", network.name_of_layer(layer));
    for (const int earlier : dag.predecessors(layer)) {
      if (!done[earlier])
        refuse("the order must have '{}' before '{}', which reads it",
               network.name_of_layer(earlier), network.name_of_layer(layer));
    }
    done[layer] = true;
  }
  const auto missing = std::find(done.begin(), done.end(), false);
  if (missing != done.end())
    refuse("the order leaves out '{}'",
           network.name_of_layer(static_cast<int>(missing - done.begin())));
}

std::vector<int> order_layers(const Network& network, BranchOrder preference) {
  const Dag dag = layer_dag(network);
  const std::vector<Branch> branches = measure_branches(network, dag);
  const int count = static_cast<int>(network.layers.size());

  std::vector<std::size_t> inputs_missing(count);
  std::vector<int> on_host;
  std::vector<int> on_engine;
  // Those are the ready layers. They are heaps ordered by rank for `on_demand`, and otherwise
  // stacks.
  const std::vector<int> ranks =
      preference == BranchOrder::on_demand ? demand_ranks(network, dag) : std::vector<int>{};
  const auto is_later = [&](int a, int b) { return ranks[a] > ranks[b]; };
  int64_t turn = 0;
  std::map<int64_t, std::vector<int>> waiting;
  const auto push = [&](int layer) {
    if (const int64_t own =
            network.graph.main_source(network.graph[network.layers[layer].node]).turn;
        own > turn)
      return waiting[own].push_back(layer);
    std::vector<int>& ready = network.layers[layer].on_host() ? on_host : on_engine;
    ready.push_back(layer);
    if (!ranks.empty()) std::ranges::push_heap(ready, is_later);
  };
  for (int layer = count - 1; layer >= 0; --layer) {
    inputs_missing[layer] = dag.predecessors(layer).size();
    if (inputs_missing[layer] == 0) push(layer);
  }

  std::vector<int> order;
  for (std::vector<int>* ready = &on_host; std::ssize(order) < count;) {
    if (on_host.empty() && on_engine.empty()) {
      const auto next = waiting.extract(waiting.begin());
      turn = next.key();
      std::ranges::for_each(next.mapped(), push);
    }
    if (ready->empty()) ready = ready == &on_host ? &on_engine : &on_host;
    if (!ranks.empty()) std::ranges::pop_heap(*ready, is_later);
    const int layer = order.emplace_back(ready->back());
    ready->pop_back();

    std::vector<int> newly_ready = dag.successors(layer);
    std::erase_if(newly_ready, [&](int next) { return --inputs_missing[next] > 0; });
    const Bytes held = output_size(network, layer);
    // The layer that sorts last ends up on top of the stack, and so runs first.
    std::ranges::sort(newly_ready, {}, [&](int next) {
      if (preference == BranchOrder::smaller_first)
        return std::tuple(true, Bytes(0) - branches[next].total, -next);
      const bool fits = held + branches[next].largest <= network.target.sram.size;
      return std::tuple(fits, fits ? branches[next].total : Bytes(0), -next);
    });
    std::ranges::for_each(newly_ready, push);
  }
  return order;
}

}  // namespace anesim::compiler
