// `anesim train`: times a step of training, and with values trains the model.
#include "anesim/driver/runtime/train.hpp"

#include "anesim/base/file.hpp"
#include "anesim/driver/commands/model_arguments.hpp"
#include "anesim/traces/result/json.hpp"
#include "anesim/traces/text/summary.hpp"
#include "anesim/traces/text/training_summary.hpp"

namespace anesim::commands {
namespace {

class TrainCommand : public Command {
 public:
  TrainCommand() : Command("train", "Time a step of training, and with inputs train the model") {}

  std::vector<Argument> arguments() override {
    return shared_.followed_by({json_flag(json_),
                                {"--csv", &csv_, "FILE", "Write a row for each layer"},
                                explain_flag(explain_),
                                strict_flag(strict_)});
  }

  int execute() override {
    const bool stdout_is_taken = json_ == "-";
    const Options options = shared_.options({{"--json", json_}, {"--csv", csv_}}, stdout_is_taken);
    const traces::Training result = train(Model::load(shared_.model()), options).result;
    if (explain_) show_text(traces::format_remarks(result.step.remarks) + '\n', stdout_is_taken);
    if (!json_.empty()) write_output(json_, traces::format_json(result));
    if (!csv_.empty()) write_output(csv_, traces::format_layer_csv(result.step));
    if (!stdout_is_taken)
      write_stdout(traces::format_slowest(result.step) + '\n' + traces::format_summary(result));
    return show_warnings(result.step.warnings, strict_);
  }

 private:
  ModelArguments shared_{OptionCommand::train};
  std::string json_;
  std::string csv_;
  bool explain_ = false;
  bool strict_ = false;
};

}  // namespace

std::unique_ptr<Command> train_command() { return std::make_unique<TrainCommand>(); }

}  // namespace anesim::commands
