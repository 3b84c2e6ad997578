// `anesim generate`: times a language model's prefill and decoding, and can compute its tokens.
#include "anesim/driver/runtime/generate.hpp"

#include "anesim/base/file.hpp"
#include "anesim/driver/commands/model_arguments.hpp"
#include "anesim/traces/result/json.hpp"
#include "anesim/traces/text/generation_summary.hpp"
#include "anesim/traces/text/summary.hpp"

namespace anesim::commands {
namespace {

class GenerateCommand : public Command {
 public:
  GenerateCommand()
      : Command("generate", "Time a language model's first token and its tokens a second") {}

  std::vector<Argument> arguments() override {
    return shared_.followed_by({json_flag(json_), explain_flag(explain_), strict_flag(strict_)});
  }

  int execute() override {
    const bool stdout_is_taken = json_ == "-";
    const Options options = shared_.options({{"--json", json_}}, stdout_is_taken);
    const traces::Generation result = generate(Model::load(shared_.model()), options);
    if (explain_) show_text(traces::format_remarks(result.decode.remarks) + '\n', stdout_is_taken);
    if (!json_.empty()) write_output(json_, traces::format_json(result));
    if (!stdout_is_taken) write_stdout(traces::format_summary(result));
    return show_warnings(result.warnings, strict_);
  }

 private:
  ModelArguments shared_{
      OptionCommand::generate,
      "A model hub's folder, its config.json, or a bundled language model's name"};
  std::string json_;
  bool explain_ = false;
  bool strict_ = false;
};

}  // namespace

std::unique_ptr<Command> generate_command() { return std::make_unique<GenerateCommand>(); }

}  // namespace anesim::commands
