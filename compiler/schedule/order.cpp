#include "anesim/compiler/schedule/order.hpp"

namespace anesim::compiler {
namespace {

/// The layers from one up to the next fork or join.
struct Branch {
  Bytes total;
  Bytes largest;
};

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
    Bytes own;
    for (const int buffer : network.writes(layer)) own += network.sram_size(buffer);
    const std::vector<int> next = dag.successors(layer);
    const Branch rest =
        next.size() == 1 && dag.predecessors(next[0]).size() == 1 ? branches[next[0]] : Branch{};
    branches[layer] = {own + rest.total, std::max(own, rest.largest)};
  }
  return branches;
}

}  // namespace

std::vector<int> order_layers(const Network& network) {
  const Dag dag = layer_dag(network);
  const std::vector<Branch> branches = measure_branches(network, dag);
  const int count = static_cast<int>(network.layers.size());

  std::vector<std::size_t> waiting(count);
  std::vector<int> on_host;
  std::vector<int> on_engine;
  const auto push = [&](int layer) {
    (network.layers[layer].on_host() ? on_host : on_engine).push_back(layer);
  };
  for (int layer = count - 1; layer >= 0; --layer) {
    waiting[layer] = dag.predecessors(layer).size();
    if (waiting[layer] == 0) push(layer);
  }

  std::vector<int> order;
  for (std::vector<int>* ready = &on_host; std::ssize(order) < count;) {
    if (ready->empty()) ready = ready == &on_host ? &on_engine : &on_host;
    const int layer = order.emplace_back(ready->back());
    ready->pop_back();

    std::vector<int> freed = dag.successors(layer);
    std::erase_if(freed, [&](int next) { return --waiting[next] > 0; });
    Bytes held;
    for (const int buffer : network.writes(layer)) held += network.sram_size(buffer);
    std::ranges::sort(freed, {}, [&](int next) {
      const bool fits = held + branches[next].largest <= network.target.sram.size;
      return std::tuple(fits, fits ? branches[next].total : Bytes(0), -next);
    });
    std::ranges::for_each(freed, push);
  }
  return order;
}

}  // namespace anesim::compiler
