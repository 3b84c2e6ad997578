// The targets that read Core ML's files.
#include "anesim/compiler/frontend/coreml/import.hpp"
#include "anesim/compiler/frontend/coreml/model.hpp"
#include "anesim/compiler/ir/fold_budget.hpp"
#include "tests/fuzz/targets.hpp"

namespace anesim::fuzz {
namespace {

void import_core_ml(const compiler::ModelFile& file) {
  constexpr int64_t kMostComputed = 1 << 14;
  const compiler::FoldBudget budget(kMostComputed);
  compiler::Remarks remarks;
  const compiler::Graph graph = compiler::kCoreMlFrontEnd.load(file).import({.seed = 1}, remarks);
  compiler::verify_graph(graph);
  for (const compiler::Node& node : graph.nodes) {
    if (node.constant.has_value() && node.size() <= kMostComputed) node.constant.value();
  }
}

}  // namespace

/// A specification, whose weights are seeded if they are in another file.
void core_ml_model(std::string_view bytes) { import_core_ml({{}, Storage::copy_of(bytes)}); }

/// A zip of a package, a manifest, or a `weight.bin` with a record after its header.
void core_ml_package(std::string_view bytes) {
  if (bytes.starts_with("PK")) return import_core_ml({{}, Storage::copy_of(bytes)});
  if (bytes.starts_with('{')) {
    compiler::coreml::specification_path(bytes);
    return;
  }
  compiler::coreml::read_blob(Storage::copy_of(bytes), 64, {{DType::f16, {16}}}).data.value();
}

}  // namespace anesim::fuzz
