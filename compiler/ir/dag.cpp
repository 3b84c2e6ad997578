#include "anesim/compiler/ir/dag.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/reverse_graph.hpp>
#include <boost/graph/topological_sort.hpp>

#include <algorithm>

namespace anesim::compiler {

struct Dag::Impl {
  boost::adjacency_list<boost::vecS, boost::vecS, boost::bidirectionalS> graph;
};

namespace {

template <class Range>
std::vector<int> sorted_once(const Range& range) {
  std::vector<int> vertices(range.first, range.second);
  std::ranges::sort(vertices);
  vertices.erase(std::unique(vertices.begin(), vertices.end()), vertices.end());
  return vertices;
}

template <class BoostGraph>
std::vector<bool> reached(const BoostGraph& graph, std::span<const int> roots) {
  std::vector<boost::default_color_type> colors(num_vertices(graph), boost::white_color);
  boost::queue<std::size_t> queue;
  boost::breadth_first_visit(graph, roots.begin(), roots.end(), queue, boost::default_bfs_visitor(),
                             colors.data());
  return {colors.begin(), colors.end()};
}

}  // namespace

Dag::Dag(int size) : impl_(std::make_shared<Impl>(Impl{{static_cast<std::size_t>(size)}})) {}

void Dag::add_edge(int from, int to) { boost::add_edge(from, to, impl_->graph); }

std::vector<int> Dag::successors(int vertex) const {
  return sorted_once(boost::adjacent_vertices(vertex, impl_->graph));
}

std::vector<int> Dag::predecessors(int vertex) const {
  return sorted_once(boost::inv_adjacent_vertices(vertex, impl_->graph));
}

std::vector<bool> Dag::ancestors(std::span<const int> roots) const {
  return reached(boost::make_reverse_graph(impl_->graph), roots);
}

std::vector<bool> Dag::descendants(std::span<const int> roots) const {
  return reached(impl_->graph, roots);
}

std::optional<std::vector<int>> Dag::topological_order() const {
  // Boost lists a vertex after all that it reaches, so the search runs against the edges.
  std::vector<int> order;
  std::vector<boost::default_color_type> colors(num_vertices(impl_->graph));
  const auto reversed = boost::make_reverse_graph(impl_->graph);
  try {
    boost::topological_sort(reversed, std::back_inserter(order), boost::color_map(colors.data()));
  } catch (const boost::not_a_dag&) {
    return std::nullopt;
  }
  return order;
}

}  // namespace anesim::compiler
