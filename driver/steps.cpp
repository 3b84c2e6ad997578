#include "anesim/driver/steps.hpp"

#include <spdlog/spdlog.h>

#include "anesim/compiler/emit/emit.hpp"
#include "anesim/compiler/eval/seeded.hpp"

namespace anesim {
namespace {

/// What decides the program, beside the model and the target.
std::vector<isa::Setting> describe(const Options& options, const compiler::Graph& graph) {
  std::vector<isa::Setting> settings{{"policy", options.policy}};
  if (!options.disable.empty()) settings.push_back({"disable", join(options.disable, ",")});
  if (options.random) settings.push_back({"random", std::to_string(*options.random)});
  for (const auto& [name, size] : options.dims)
    settings.push_back({"dim." + name, std::to_string(size)});
  for (const compiler::NodeId input : graph.inputs)
    settings.push_back({"shape." + graph[input].name, format_shape(graph[input].shape())});
  return settings;
}

Run stamped(Run run) {
  run.result.version = version();
  run.result.build_hash = build_hash();
  return run;
}

}  // namespace

Imported import_model(const Model& model, const Options& options) {
  Imported imported;
  imported.graph = model.import({options.dims, options.shapes, options.inputs, options.random},
                                imported.remarks);
  spdlog::debug("imported {} nodes as {} primitives", imported.graph.sources.size(),
                imported.graph.size());
  return imported;
}

compiler::Compilation compile_graph(const Model& model, Imported imported, const Options& options,
                                    bool weights) {
  within("--policy", [&] { choose(options.policy, names("ane")); });
  const isa::Target target = isa::load_target(options.target, options.set);
  std::vector<isa::Setting> settings = describe(options, imported.graph);
  compiler::Compilation compilation = within(model.name(), [&] {
    return compiler::compile(std::move(imported.graph), target,
                             {weights, options.disable, options.after_pass},
                             std::move(imported.remarks));
  });
  isa::Program& program = compilation.program;
  program.model = model.name();
  program.model_hash = model.hash();
  program.options = std::move(settings);
  spdlog::debug("compiled and checked {} tasks", program.tasks.size());
  return compilation;
}

std::vector<Tensor> input_values(const compiler::Graph& graph, const Options& options) {
  std::vector<Tensor> values;
  std::vector<std::string> missing;
  for (const compiler::NodeId input : graph.inputs) {
    const compiler::Node& node = graph[input];
    if (const auto given = options.inputs.find(node.name); given != options.inputs.end()) {
      values.push_back(given->second);
    } else if (options.random || node.size() == 0) {
      values.push_back(compiler::seeded_input(graph, input, options.random.value_or(0)));
    } else {
      missing.push_back(fmt::format("--input {}=FILE", node.name));
    }
  }
  if (!missing.empty())
    refuse("computing values needs every input; add {}, or --random SEED", join(missing, " "));
  return values;
}

Run run_with_values(const isa::Program& program, std::vector<Tensor> inputs, int threads,
                    simulator::TileTap tap) {
  return stamped(simulator::simulate(
      program, {std::move(inputs), compiler::run_host_call, std::move(tap), threads}));
}

Run run_without_values(const isa::Program& program) {
  return stamped({simulator::simulate(program), {}});
}

}  // namespace anesim
