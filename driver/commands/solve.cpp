// `anesim solve`: solves a sparse linear system, with the products on the engine.
#include "anesim/driver/runtime/solve.hpp"

#include "anesim/base/file.hpp"
#include "anesim/base/npy.hpp"
#include "anesim/driver/commands/model_arguments.hpp"
#include "anesim/driver/log.hpp"
#include "anesim/traces/result/json.hpp"
#include "anesim/traces/text/solution_summary.hpp"
#include "anesim/traces/text/summary.hpp"

namespace anesim::commands {
namespace {

class SolveCommand : public Command {
 public:
  SolveCommand()
      : Command("solve", "Solve A x = b for a sparse matrix, with its products on the engine") {}

  std::vector<Argument> arguments() override {
    return shared_.followed_by(
        {{"--output-dir", &output_dir_, "DIR", "Write x in fp64, as DIR/output_0.npy"},
         json_flag(json_),
         explain_flag(explain_),
         strict_flag(strict_)});
  }

  int execute() override {
    const bool stdout_is_taken = json_ == "-";
    const std::string x_file = output_dir_.empty() ? "" : output_dir_ + "/output_0.npy";
    const Options options =
        shared_.options({{"--json", json_}, {"--output-dir", x_file}}, stdout_is_taken);
    const auto [result, x] = solve(Model::load(shared_.model()), options);
    if (!x_file.empty()) write_file(x_file, format_npy(x));
    if (explain_) show_text(traces::format_remarks(result.product.remarks) + '\n', stdout_is_taken);
    if (!json_.empty()) write_output(json_, traces::format_json(result));
    if (!stdout_is_taken) write_stdout(traces::format_summary(result));
    const int status = show_warnings(result.warnings, strict_);
    if (result.converged) return status;
    write_log(LogLevel::error, printable(fmt::format("{}: {}", shared_.model(), result.message)));
    return 1;
  }

 private:
  ModelArguments shared_{OptionCommand::solve, "A Matrix Market file"};
  std::string output_dir_;
  std::string json_;
  bool explain_ = false;
  bool strict_ = false;
};

}  // namespace

std::unique_ptr<Command> solve_command() { return std::make_unique<SolveCommand>(); }

}  // namespace anesim::commands
