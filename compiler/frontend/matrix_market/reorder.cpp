#include "anesim/compiler/frontend/matrix_market/reorder.hpp"

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/cuthill_mckee_ordering.hpp>
#include <boost/graph/strong_components.hpp>

#include "anesim/base/enum.hpp"

namespace anesim::compiler {

bool wants_reordering(std::string_view method) {
  return !method.empty() &&
         within("--reorder", [&] { return choose(lower_case(method), names("none", "rcm")); }) == 1;
}

Shape reverse_cuthill_mckee(const SparseMatrix& matrix) {
  if (matrix.rows() != matrix.columns())
    refuse("--reorder takes a square matrix, and this is {}x{}", matrix.rows(), matrix.columns());
  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
  for (const MatrixEntry& entry : matrix.entries()) {
    if (entry.row != entry.column)
      edges.insert(edges.end(), {{entry.row, entry.column}, {entry.column, entry.row}});
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  const auto size = static_cast<std::size_t>(matrix.rows());
  const boost::compressed_sparse_row_graph<> graph(boost::edges_are_sorted, edges.begin(),
                                                   edges.end(), size);

  // Each component starts from a vertex of least degree. Boost's own search for a start takes time
  // for every vertex in every component, which is quadratic for a nearly diagonal matrix.
  const auto map_of = [&](auto& values) {
    return boost::make_iterator_property_map(values.begin(), get(boost::vertex_index, graph));
  };
  std::vector<std::size_t> component(size);
  std::deque<std::size_t> starts(boost::strong_components(graph, map_of(component)), size);
  for (std::size_t vertex = 0; vertex < size; ++vertex) {
    std::size_t& start = starts[component[vertex]];
    if (start == size || out_degree(vertex, graph) < out_degree(start, graph)) start = vertex;
  }
  std::vector<boost::default_color_type> colours(size);
  Shape order(size);
  boost::cuthill_mckee_ordering(graph, starts, order.rbegin(), map_of(colours),
                                boost::make_out_degree_map(graph));
  return order;
}

}  // namespace anesim::compiler
