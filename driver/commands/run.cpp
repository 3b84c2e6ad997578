// `anesim run`: simulates a model or a compiled program, and writes the results.
#include "anesim/base/file.hpp"
#include "anesim/base/npy.hpp"
#include "anesim/driver/commands/model_arguments.hpp"
#include "anesim/driver/log.hpp"
#include "anesim/driver/settings.hpp"
#include "anesim/driver/steps.hpp"
#include "anesim/traces/result/json.hpp"
#include "anesim/traces/text/summary.hpp"

namespace anesim::commands {
namespace {

class RunCommand : public Command {
 public:
  RunCommand() : Command("run", "Simulate a model or a compiled program") {}

  std::vector<Argument> arguments() override {
    return shared_.followed_by(
        {{"--output-dir", &output_dir_, "DIR", "Write output i as DIR/output_i.npy"},
         json_flag(json_),
         {"--csv", &csv_, "FILE|-",
          "Write a row for each layer, or for each of several targets; with '-', print only those"},
         {"--max-latency", &max_latency_, "TIME",
          "Exit with 1 if call_us is above this, such as 5ms"},
         explain_flag(explain_),
         strict_flag(strict_)});
  }

  int execute() override {
    if (json_ == "-" && csv_ == "-") refuse("only one of --json and --csv can be '-'");
    if (!max_latency_.empty())
      most_us_ =
          within("--max-latency", [&] { return parse_quantity(max_latency_, Dimension::time); });
    const std::string& subject = shared_.model();
    const bool is_program = is_program_file(subject);
    if (is_program) shared_.refuse_compiler_flags();
    Options options = shared_.options({{"--json", json_}, {"--csv", csv_}}, stdout_is_taken());
    options.values = !output_dir_.empty();
    if (const auto targets = listed_targets(options.target); !targets.empty())
      return compare(targets, std::move(options));

    const Run finished = is_program ? run_checked(load_program(subject), options)
                                    : run(Model::load(subject), options);
    write_values(finished.outputs);
    write_result(finished.result);
    if (!options.report.empty())
      write_log(LogLevel::info,
                fmt::format("wrote {}; open it in a browser", printable(options.report)));
    const int status = show_warnings(finished.result.warnings, strict_);
    return is_too_slow(finished.result) ? 1 : status;
  }

 private:
  bool stdout_is_taken() const { return json_ == "-" || csv_ == "-"; }

  /// Runs the model on each target, and gives a row for each.
  int compare(const std::vector<std::string>& targets, Options options) const {
    if (options.values || !options.traces.empty() || !options.report.empty() ||
        !options.dram_trace.empty() || !options.save_schedule.empty() ||
        !options.mappings.empty() || !options.scalesim_reports.empty() ||
        !options.save_profile.empty()) {
      refuse(
          "--output-dir, --trace, --report, --dram-trace, --mappings, --scalesim-reports, "
          "--save-profile and --save-schedule write the files of one run; give --target one "
          "target");
    }
    const Model model = Model::load(shared_.model());
    options = with_file_contents(std::move(options));
    std::vector<traces::Result> results;
    for (const std::string& target : targets) {
      options.target = target;
      results.push_back(within("on " + target, [&] { return run(model, options).result; }));
      if (!explain_) continue;
      show_text(fmt::format("On {}:\n{}\n", printable(target),
                            traces::format_remarks(results.back().remarks)),
                stdout_is_taken());
    }
    if (!json_.empty()) write_output(json_, traces::format_json_list(results));
    if (!csv_.empty()) write_output(csv_, traces::format_targets_csv(results));
    if (!stdout_is_taken()) write_stdout(traces::format_targets(results));
    std::vector<std::string> warnings;
    for (const traces::Result& result : results) append_new(warnings, result.warnings);
    const int status = show_warnings(warnings, strict_);
    return std::ranges::count_if(
               results, [&](const traces::Result& result) { return is_too_slow(result); }) > 0
               ? 1
               : status;
  }

  bool is_too_slow(const traces::Result& result) const {
    if (!most_us_ || result.call_us() <= *most_us_) return false;
    write_log(
        LogLevel::error,
        printable(fmt::format("on {} a call takes {}, which is above --max-latency {}",
                              result.target.name, format_time(result.call_us()), max_latency_)));
    return true;
  }

  void write_values(const std::vector<Tensor>& outputs) const {
    if (!outputs.empty() && output_dir_.empty())
      return write_log(LogLevel::info, "values were computed; add --output-dir DIR to keep them");
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      write_file(std::filesystem::path(output_dir_) / fmt::format("output_{}.npy", i),
                 format_npy(outputs[i]));
    }
  }

  void write_result(const traces::Result& result) const {
    if (explain_) show_text(traces::format_remarks(result.remarks) + '\n', stdout_is_taken());
    if (!json_.empty()) write_output(json_, traces::format_json(result));
    if (!csv_.empty()) write_output(csv_, traces::format_layer_csv(result));
    if (stdout_is_taken()) return;
    write_stdout(join(std::array{traces::format_layers(result), traces::format_slowest(result),
                                 traces::format_summary(result), traces::format_findings(result)},
                      "\n"));
  }

  ModelArguments shared_{
      OptionCommand::run,
      "An ONNX or Core ML file, a layer CSV, a hub folder, a Matrix Market file, a bundled "
      "model's name or a .anep program"};
  std::string output_dir_;
  std::string json_;
  std::string csv_;
  std::string max_latency_;
  std::optional<double> most_us_;
  bool explain_ = false;
  bool strict_ = false;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<RunCommand>(); }

}  // namespace anesim::commands
