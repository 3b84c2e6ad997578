// `anesim targets`, `models` and `operators`: what is bundled and what is supported.
#include "anesim/base/bundled.hpp"
#include "anesim/base/file.hpp"
#include "anesim/base/table.hpp"
#include "anesim/compiler/frontend/coreml/import.hpp"
#include "anesim/compiler/frontend/onnx/import.hpp"
#include "anesim/driver/commands/option_flags.hpp"
#include "anesim/isa/units/array_model.hpp"

namespace anesim::commands {
namespace {

class TargetsCommand : public Command {
 public:
  TargetsCommand()
      : Command("targets", "List the bundled targets, or print one with every key resolved") {}

  std::vector<Argument> arguments() override {
    std::vector<Argument> all = flags_.arguments();
    all.push_back({"NAME", &target_, "", "A bundled target, a YAML file or SCALE-Sim's .cfg file"});
    return all;
  }

  int execute() override {
    const std::vector<isa::Setting> overrides = flags_.read().set;
    if (!target_.empty()) {
      const isa::Target target = isa::load_target(target_, overrides);
      write_stdout(isa::format_target(target));
      return show_warnings(target.warnings);
    }
    std::vector<TableRow> rows{{"target", "cores", "clock", "peak fp16", "SRAM", "DRAM"}};
    for (const std::string_view bundled : bundled_names("targets")) {
      const isa::Target target = isa::load_target(std::string(bundled), overrides);
      const double flops = 2 * target.engine.clock *
                           static_cast<double>(isa::array_model(target).multipliers(target));
      rows.push_back({target.name, std::to_string(target.engine.cores),
                      format_count(target.engine.clock) + "Hz", format_count(flops) + "FLOP/s",
                      format_bytes(target.sram.size), format_count(target.dram.bandwidth) + "B/s"});
    }
    write_stdout(format_table(rows, "lrrrrr"));
    return 0;
  }

 private:
  OptionFlags flags_{OptionCommand::targets};
  std::string target_;
};

class ModelsCommand : public Command {
 public:
  ModelsCommand() : Command("models", "List the bundled models") {}

  int execute() override {
    std::vector<TableRow> rows{{"model", "--dim defaults", "description"}};
    for (const BundledModel& model : bundled_models()) {
      std::vector<std::string> dims;
      for (const auto& [dim, size] : model.dims) dims.push_back(fmt::format("{}={}", dim, size));
      rows.push_back({model.name, join(dims, " "), model.description});
    }
    for (const std::string_view name : bundled_names("language_models")) {
      rows.push_back({std::string(name), "batch=1 sequence=128",
                      "The sizes of this language model, which generate also takes"});
    }
    write_stdout(format_table(rows, "lll"));
    return 0;
  }
};

class OperatorsCommand : public Command {
 public:
  OperatorsCommand() : Command("operators", "List the ONNX operators that anesim imports") {}

  std::vector<Argument> arguments() override {
    return {{"--core-ml", &core_ml_, "", "List those of Core ML's ML programs"}};
  }

  int execute() override {
    write_stdout(
        join(core_ml_ ? compiler::core_ml_operators() : compiler::supported_operators(), "\n") +
        '\n');
    return 0;
  }

 private:
  bool core_ml_ = false;
};

}  // namespace

std::unique_ptr<Command> targets_command() { return std::make_unique<TargetsCommand>(); }
std::unique_ptr<Command> models_command() { return std::make_unique<ModelsCommand>(); }
std::unique_ptr<Command> operators_command() { return std::make_unique<OperatorsCommand>(); }

}  // namespace anesim::commands
