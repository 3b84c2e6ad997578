// `anesim check`: lists the nodes that are not native on a target.
#include "anesim/driver/check.hpp"

#include "anesim/base/file.hpp"
#include "anesim/driver/commands/model_arguments.hpp"
#include "anesim/driver/settings.hpp"
#include "anesim/traces/text/summary.hpp"

namespace anesim::commands {
namespace {

class CheckCommand : public Command {
 public:
  CheckCommand()
      : Command("check",
                "List the nodes that are not native on a target, or on each bundled one by "
                "default") {}

  std::vector<Argument> arguments() override {
    return shared_.followed_by({explain_flag(explain_)});
  }

  int execute() override {
    const Options options = shared_.options();
    std::vector<std::string> targets = listed_targets(options.target);
    if (shared_.has_target() && targets.empty()) targets.push_back(options.target);
    const Check report = check(Model::load(shared_.model()), options, targets);
    std::vector<std::string> warnings;
    for (const TargetCheck& target : report.targets) {
      append_new(warnings, target.result.warnings);
      if (explain_) write_stdout(traces::format_remarks(target.result.remarks) + '\n');
    }
    write_stdout(format_check(report));
    return show_warnings(warnings);
  }

 private:
  ModelArguments shared_{OptionCommand::check};
  bool explain_ = false;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace anesim::commands
