// The steps that the public functions share.
#pragma once

#include "anesim/driver/anesim.hpp"

namespace anesim {

struct Imported {
  compiler::Graph graph;
  compiler::Remarks remarks;
};

Imported import_model(const Model& model, const Options& options);

compiler::WeightChoices weight_choices_of(const Options& options);

compiler::Compilation compile_graph(const Model& model, Imported imported, const Options& options,
                                    bool weights);

/// The graph's inputs in order: the given ones, and seeded ones for the rest if there is a seed.
std::vector<Tensor> input_values(const compiler::Graph& graph, const Options& options);

/// The program has passed the checker.
Run run_with_values(const isa::Program& program, std::vector<Tensor> inputs, int threads,
                    simulator::TileTap tap = {});
Run run_without_values(const isa::Program& program);

}  // namespace anesim
