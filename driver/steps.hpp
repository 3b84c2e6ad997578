// The steps that the public functions share.
#pragma once

#include "anesim/driver/anesim.hpp"

namespace anesim {

struct Imported {
  compiler::Graph graph;
  compiler::Remarks remarks;
};

/// Whether the options ask to time the model as if it were quantised, which gives no values.
bool only_times_int8(const Options& options);

compiler::ImportOptions import_options(const Options& options);

/// If it `tolerates_unknown`, an operator that is not supported is opaque, and takes no time.
Imported import_model(const Model& model, const Options& options, bool tolerates_unknown = false);

/// The `given` text, or else the file's if there is a path.
std::optional<std::string> text_of(const std::string& path,
                                   const std::optional<std::string>& given = {});

compiler::WeightChoices weight_choices_of(const Options& options);

/// Checks the options that the compiler reads, and gives them in its terms.
compiler::CompileOptions compile_options(const Options& options, bool weights);

/// The options with the text of each file that they name, such as the schedule file, read in.
Options with_file_contents(Options options);

/// Imports the model and runs the passes up to and including `last_pass`.
compiler::Graph graph_after(std::string_view last_pass, const Model& model, const Options& options);

/// With `weights`, the program carries the values of its constants.
compiler::Compilation compile_graph(const Model& model, Imported imported, const Options& options,
                                    bool weights);

/// The graph's inputs in order: the given ones, and seeded ones for the rest if there is a seed.
std::vector<Tensor> input_values(const compiler::Graph& graph, const Options& options);

/// The program has passed the checker. Without `inputs`, no data moves. Writes the traces and the
/// report that the options name.
Run simulate(const isa::Program& program, std::optional<std::vector<Tensor>> inputs,
             const Options& options);

/// `run` for a program that has passed the checker, which reads no timing key.
Run run_checked(isa::Program program, const Options& options);

}  // namespace anesim
