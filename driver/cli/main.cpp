// The command line. It only parses; commands.cpp acts.
#include <CLI/CLI.hpp>
#include <fcntl.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <csignal>
#include <sstream>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "anesim/base/error.hpp"
#include "anesim/base/file.hpp"
#include "anesim/base/text.hpp"
#include "anesim/driver/cli/commands.hpp"
#include "anesim/driver/cli/progress.hpp"
#include "anesim/driver/version.hpp"

namespace anesim::cli {
namespace {

constexpr int kRefused = 2;
constexpr int kInternalError = 3;

constexpr const char* kModel = "An ONNX file, a layer CSV or a bundled model's name";

using Command = int (*)(const Arguments&);

/// Each use takes one value, so that a positional argument may follow it.
void add_repeated(CLI::App& app, const char* flag, std::vector<std::string>& values,
                  const char* form, const char* help) {
  app.add_option(flag, values, help)->type_name(form)->allow_extra_args(false);
}

void add_set(CLI::App& app, Arguments& a) {
  add_repeated(app, "--set", a.set, "KEY=VALUE", "Override a target key, such as sram.size=4MiB");
}

void add_model_options(CLI::App& app, Arguments& a, const char* subject) {
  app.add_option("MODEL", a.subject, subject)->type_name("")->required();
  app.add_option("--target", a.target, "A bundled target or a YAML file (default: m1)")
      ->type_name("NAME|FILE");
  add_set(app, a);
  add_repeated(app, "--dim", a.dims, "NAME=N", "Fix an open dimension");
  add_repeated(app, "--shape", a.shapes, "INPUT=1x3x224x224", "Fix an input's shape");
  add_repeated(app, "--input", a.inputs, "NAME=FILE", "An input's values, as .npy or ONNX .pb");
  app.add_option("--random", a.random, "Seeded values for missing weights and inputs")
      ->type_name("SEED");
  app.add_option("--policy", a.policy, "Follow the engine's own compiler (default), or search")
      ->type_name("ane|best");
  add_repeated(app, "--state", a.states, "INPUT=OUTPUT",
               "A tensor that stays with the engine; * matches any text");
  app.add_option("--schedule", a.schedule, "Pin some layers' tiles, loop order or residency")
      ->type_name("FILE");
  app.add_option("--save-schedule", a.save_schedule, "Write the chosen schedule")
      ->type_name("FILE");
  app.add_option("--weight-format", a.weight_format,
                 "fp16, int8, lut4, lut8, mask, csr and other names, an expression, or auto")
      ->type_name("FORMAT");
  app.add_option("--prune", a.prune, "Set the smallest weights to zero")->type_name("FRACTION|N:M");
  app.add_option("--weights", a.weights, "Set the format and the pruning of single layers")
      ->type_name("FILE.yaml");
  app.add_option("--activation-format", a.activation_format,
                 "int8 times the model as if it were quantised")
      ->type_name("fp16|int8");
  add_repeated(app, "--disable", a.disable, "PASS",
               "Switch off an optional pass, such as fuse or views");
  add_repeated(app, "--print-after", a.print_after, "PASS",
               "Print the graph after a pass, or after 'all'");
}

void add_explain(CLI::App& app, Arguments& a) {
  app.add_flag("--explain", a.explain, "Print the compiler's remarks");
}

void add_run_options(CLI::App& app, Arguments& a) {
  app.add_option("--json", a.json, "Write the result as JSON; '-' prints it alone")
      ->type_name("FILE|-");
  app.add_option("--threads", a.threads, "Threads for computing values")
      ->check(CLI::Range(1, 1024));
  app.add_option("--stalls", a.stalls, "Delay jobs at random, which must change no value")
      ->type_name("SEED")
      ->check(CLI::NonNegativeNumber.description(""));
}

int parse_and_run(int argc, char** argv) {
  CLI::App app("Compiler and cycle-approximate simulator for a Neural Engine style accelerator.",
               "anesim");
  app.set_version_flag("--version", fmt::format("anesim {} (build {})", version(), build_hash()));
  app.add_flag_callback(
      "-v,--verbose", [] { spdlog::set_level(spdlog::level::debug); }, "Log each phase");
  app.require_subcommand(0, 1)->fallthrough();

  Arguments a;
  Command chosen = nullptr;
  const auto command = [&](const char* name, Command action, const char* help) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&chosen, action] { chosen = action; });
  };

  CLI::App& run_app = command("run", run, "Simulate a model or a compiled program");
  add_model_options(run_app, a,
                    "An ONNX file, a layer CSV, a bundled model's name or a .anep program");
  run_app.add_option("--output-dir", a.output_dir, "Write output i as DIR/output_i.npy")
      ->type_name("DIR");
  add_run_options(run_app, a);
  run_app.add_option("--csv", a.csv, "Write a row for each layer; '-' prints them alone")
      ->type_name("FILE|-");
  run_app.add_option("--report", a.report, "Write a report that explains where the time went")
      ->type_name("FILE.html");
  add_repeated(run_app, "--trace", a.traces, "FILE.json|FILE.vcd",
               "Write a trace for Perfetto, or a waveform");
  run_app.add_option("--dram-trace", a.dram_trace, "Write the DRAM requests for Ramulator 2")
      ->type_name("FILE");
  add_repeated(run_app, "--trace-layers", a.trace_layers, "PATTERN",
               "Trace only these layers; * matches any text");
  add_explain(run_app, a);

  CLI::App& compile_app = command("compile", compile, "Compile a model to task descriptors");
  add_model_options(compile_app, a, kModel);
  add_explain(compile_app, a);
  compile_app.add_option("-o,--output", a.output, "The program to write")->type_name("FILE.anep");

  CLI::App& check_app =
      command("check", check,
              "List the nodes that are not native on a target; every bundled one by default");
  add_model_options(check_app, a, kModel);
  add_explain(check_app, a);

  CLI::App& verify_app =
      command("verify", verify, "Compare each layer with reference kernels, and with fp32");
  add_model_options(verify_app, a, kModel);
  add_run_options(verify_app, a);
  verify_app.add_option("--backend", a.backend, "Where the reference kernels run (default: cpu)")
      ->type_name("cpu|cuda");
  verify_app
      .add_option("--max-relative-l2", a.max_relative_l2,
                  "Of any layer against fp32 (default: 0.05)")
      ->check(CLI::NonNegativeNumber);
  verify_app.add_option("--min-cosine", a.min_cosine, "Of any layer against fp32 (default: 0.998)")
      ->check(CLI::Range(-1.0, 1.0));
  verify_app
      .add_option("--max-error", a.max_error, "Of any element against fp32 (default: no limit)")
      ->check(CLI::NonNegativeNumber);

  CLI::App& formats_app =
      command("formats", formats, "Compare each layer's weight bytes across formats");
  add_model_options(formats_app, a, kModel);
  auto* layer =
      formats_app
          .add_option("--layer", a.layer, "Show this layer's non-zero pattern and storage arrays")
          ->type_name("NAME");
  formats_app.add_option("--elements", a.elements, "How much of each array to show (default: 32)")
      ->needs(layer);
  formats_app.add_option("--json", a.json, "Write the bytes as JSON; '-' prints it alone")
      ->type_name("FILE|-")
      ->excludes(layer);

  CLI::App& sweep_app = command("sweep", run_sweep, "Simulate a space of designs");
  sweep_app.add_option("SPEC", a.subject, "A YAML file")->type_name("")->required();
  sweep_app.add_option("-o,--output", a.output, "For the store, results.csv and report.html")
      ->type_name("DIR")
      ->required();
  sweep_app.add_option("-j,--jobs", a.jobs, "Worker processes (default: one on each core)")
      ->check(CLI::Range(1, 4096));
  sweep_app.add_flag("--retry", a.retry, "Compute again the points that are stored with an error");

  CLI::App& diff_app =
      command("diff", diff, "Compare two results: what differs, and which layers gained or lost");
  diff_app.add_option("A", a.subject, "A result from 'run --json'")->type_name("")->required();
  diff_app.add_option("B", a.other, "Another")->type_name("")->required();
  diff_app.add_option("--top", a.top, "Layers to list each way (default: 10)");

  CLI::App& disasm_app = command("disasm", disassemble, "Print a program as text");
  disasm_app.add_option("FILE", a.subject, "A .anep program")->type_name("")->required();
  disasm_app.add_option("-o,--output", a.output, "Write to a file instead")->type_name("FILE.s");

  CLI::App& asm_app = command("asm", assemble, "Assemble and check a program's text");
  asm_app.add_option("FILE", a.subject, "Text as disasm prints it")->type_name("")->required();
  asm_app.add_option("-o,--output", a.output, "The program to write")
      ->type_name("FILE.anep")
      ->required();

  CLI::App& targets_app =
      command("targets", targets, "List the bundled targets, or print one with every key resolved");
  targets_app.add_option("NAME", a.subject, "A bundled target or a YAML file")->type_name("");
  add_set(targets_app, a);

  command("models", models, "List the bundled models");
  command("operators", operators, "List the ONNX operators that anesim imports");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::ostringstream help;
    if (app.exit(error, help) != 0) return kRefused;
    write_stdout(help.str());
    return 0;
  }
  // A sweep counts its points itself, and its workers must stay silent.
  std::optional<ProgressScope> progress;
  if (chosen != run_sweep) progress.emplace(ProgressBar());
  if (chosen != nullptr) return chosen(a);
  std::fputs(app.help().c_str(), stderr);
  return kRefused;
}

void prepare_process() {
  // A closed pipe or a limit on file size then fails the write, which is reported like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // An output file would take the number of a closed standard stream, and with it that one's text.
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
#ifdef __GLIBC__
  // Each pass frees a whole graph. Fast bins would keep its scraps apart, and scatter the next.
  mallopt(M_MXFAST, 0);
#endif
}

}  // namespace
}  // namespace anesim::cli

int main(int argc, char** argv) {
  anesim::cli::prepare_process();
  try {
    spdlog::set_default_logger(spdlog::stderr_logger_mt("anesim"));
    spdlog::set_pattern("anesim: %l: %v");
    return anesim::cli::parse_and_run(argc, argv);
  } catch (const anesim::Error& error) {
    spdlog::error("{}", anesim::printable(error.what()));
    return anesim::cli::kRefused;
  } catch (const std::bad_alloc&) {
    spdlog::error(
        "this machine ran out of memory; a run without --input or --random needs far less");
    return anesim::cli::kRefused;
  } catch (const std::exception& error) {
    spdlog::critical("internal error, which is a bug in anesim: {}", error.what());
    return anesim::cli::kInternalError;
  }
}
