#include "anesim/driver/option_table.hpp"

namespace anesim {
namespace {

std::string sorted_passes(const Options& options) {
  std::vector<std::string> passes = options.disable;
  std::ranges::sort(passes);
  return join(passes, ",");
}

std::string canonical_format(const Options& options) {
  return compiler::WeightChoice::parse(options.weight_format, "").format;
}

std::string canonical_pruning(const Options& options) {
  const auto pruning = compiler::WeightChoice::parse("", options.prune).pruning;
  return pruning ? pruning->name() : "";
}

/// Programs and results list their options in the order of these rows, so released rows keep it.
std::vector<OptionRow> make_option_table() {
  using enum OptionCommand;
  return {
      {.name = "target",
       .member = &Options::target,
       .form = "NAME|FILE",
       .help = "The hardware: a bundled target, a YAML file or SCALE-Sim's .cfg file (default: "
               "m1). run and check also take a list with commas, or all",
       .echo = Echo::never,
       .job = JobPart::target,
       .file = FileUse::read,
       .python_type = "Target | StrPath"},
      {.name = "set",
       .member = &Options::set,
       .form = "KEY=VALUE",
       .help = "Override a key of the target, such as sram.size=4MiB",
       .commands = {run, compile, check, verify, formats, targets},
       .for_programs = true,
       .echo = Echo::never,
       .job = JobPart::none},
      {.name = "policy",
       .member = &Options::policy,
       .form = "ane|best",
       .help = "Schedule as Apple's compiler does (ane, the default), or search for the fastest",
       .echo = Echo::always,
       .job = JobPart::compile},
      {.name = "disable",
       .member = &Options::disable,
       .form = "PASS",
       .help = "Switch off an optional pass, such as fuse or views",
       .job = JobPart::compile,
       .canonical = sorted_passes},
      {.name = "random",
       .member = &Options::random,
       .form = "SEED",
       .help = "Compute values, with seeded ones for missing weights and inputs",
       .for_programs = true},
      {.name = "weight_format",
       .member = &Options::weight_format,
       .form = "FORMAT",
       .help = "Store weights as fp16, int8, lut4, lut4-group16, mask, csr, mxfp4, another named "
               "format, an "
               "expression, or auto",
       .job = JobPart::compile,
       .canonical = canonical_format},
      {.name = "prune",
       .member = &Options::prune,
       .form = "FRACTION|N:M",
       .help = "Set the smallest weights to zero: that fraction of them, or all but N of every M",
       .job = JobPart::compile,
       .canonical = canonical_pruning,
       .takes_number = true},
      {.name = "activation_format",
       .member = &Options::activation_format,
       .form = "FORMAT",
       .help = "Multiply in fp16, bf16, fp8, fp8-e5m2, mxfp8, mxfp4 or int4. With int8, only time "
               "the model as if it were quantised"},
      {.name = "state",
       .member = &Options::states,
       .form = "INPUT=OUTPUT",
       .help = "Keep a tensor with the engine between calls: the output is the input's next "
               "value, and * matches any text",
       .plural = "states"},
      {.name = "dim",
       .member = &Options::dims,
       .form = "NAME=N",
       .help = "Give a size to a dimension that the model leaves open",
       .plural = "dims"},
      {.name = "shape",
       .member = &Options::shapes,
       .form = "INPUT=1x3x224x224",
       .help = "Fix an input's shape, or change it",
       .echo = Echo::input_shapes,
       .plural = "shapes"},
      {.name = "input",
       .member = &Options::inputs,
       .form = "NAME=FILE",
       .help = "Compute values, with this input from a .npy file or an ONNX .pb file",
       .for_programs = true,
       .echo = Echo::never,
       .job = JobPart::none,
       .file = FileUse::read,
       .has_keyword = false},
      {.name = "save_schedule",
       .member = &Options::save_schedule,
       .form = "FILE",
       .help = "Write the schedule that the compiler chose",
       .echo = Echo::never,
       .job = JobPart::none,
       .file = FileUse::written},
      {.name = "schedule",
       .member = &Options::schedule,
       .form = "FILE",
       .help = "Pin the tiles, loop order or residency of some layers",
       .job = JobPart::compile,
       .file = FileUse::read_or_replaced,
       .contents = &Options::schedule_text},
      {.name = "weights",
       .member = &Options::weights,
       .form = "FILE.yaml",
       .help = "Set the formats and the pruning of single layers",
       .job = JobPart::compile,
       .file = FileUse::read,
       .contents = &Options::weights_text,
       .python_type = "StrPath | Mapping[str, object] | WeightCallback"},
      {.name = "values",
       .member = &Options::values,
       .help = "Compute values even without inputs or a seed, for a model that has no inputs",
       .commands = {run, verify},
       .for_programs = true,
       .echo = Echo::never,
       .job = JobPart::none,
       .has_flag = false},
      {.name = "threads",
       .member = &Options::threads,
       .form = "N",
       .help = "Compute values on this many threads",
       .commands = {run, verify},
       .for_programs = true,
       .echo = Echo::never,
       .job = JobPart::none,
       .least = 1,
       .most_on_command_line = 1024},
      // The simulator adds this one to the result itself, since it is no part of the program.
      {.name = "stalls",
       .member = &Options::stalls,
       .form = "SEED",
       .help = "Delay the units at random, which changes the cycles and must change no value",
       .commands = {run, verify},
       .for_programs = true,
       .echo = Echo::never,
       .job = JobPart::none,
       .least = 0},
      {.name = "trace",
       .member = &Options::traces,
       .form = "FILE.json|FILE.vcd",
       .help = "Write a trace for Perfetto, or a waveform",
       .commands = {run},
       .for_programs = true,
       .echo = Echo::never,
       .job = JobPart::none,
       .file = FileUse::written,
       .plural = "traces"},
      {.name = "report",
       .member = &Options::report,
       .form = "FILE.html",
       .help = "Write a report that explains where the time went",
       .commands = {run},
       .for_programs = true,
       .echo = Echo::never,
       .job = JobPart::none,
       .file = FileUse::written},
      {.name = "dram_trace",
       .member = &Options::dram_trace,
       .form = "FILE",
       .help = "Write the DRAM requests for Ramulator 2",
       .commands = {run},
       .for_programs = true,
       .echo = Echo::never,
       .job = JobPart::none,
       .file = FileUse::written},
      {.name = "trace_layers",
       .member = &Options::trace_layers,
       .form = "PATTERN",
       .help = "Trace only the layers whose names match; * matches any text",
       .commands = {run},
       .for_programs = true,
       .echo = Echo::never,
       .job = JobPart::none},
      {.name = "mappings",
       .member = &Options::mappings,
       .form = "FILE",
       .help =
           "Write each layer's loop nest, in Timeloop's notation, and its accesses to each memory",
       .commands = {run},
       .for_programs = true,
       .echo = Echo::never,
       .job = JobPart::none,
       .file = FileUse::written},
      {.name = "scalesim_reports",
       .member = &Options::scalesim_reports,
       .form = "DIR",
       .help = "Write SCALE-Sim's compute, bandwidth and access reports",
       .commands = {run},
       .for_programs = true,
       .echo = Echo::never,
       .job = JobPart::none,
       .file = FileUse::written},
  };
}

}  // namespace

std::vector<OptionCommand> compiling_commands() {
  using enum OptionCommand;
  return {run, compile, check, verify, formats};
}

std::span<const OptionRow> option_table() {
  static const std::vector<OptionRow> kTable = make_option_table();
  return kTable;
}

}  // namespace anesim
