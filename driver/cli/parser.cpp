#include "anesim/driver/cli/parser.hpp"

#include <CLI/CLI.hpp>

#include <cstdio>
#include <sstream>

namespace anesim::cli {
namespace {

using commands::Argument;

CLI::Option* bind_variable(CLI::App& app, const Argument& argument, bool* value) {
  return app.add_flag(argument.names, *value, argument.help);
}

/// Each use of a flag takes one value, so that a positional argument may follow it.
template <class Value>
CLI::Option* bind_variable(CLI::App& app, const Argument& argument, Value* value) {
  return app.add_option(argument.names, *value, argument.help)
      ->type_name(argument.form)
      ->allow_extra_args(false);
}

void add_argument(CLI::App& app, const Argument& argument) {
  CLI::Option* option =
      std::visit([&](auto* value) { return bind_variable(app, argument, value); }, argument.value);
  option->required(argument.required);
  if (argument.non_negative) option->check(CLI::NonNegativeNumber.description(""));
  if (argument.range) {
    const auto [least, most] = *argument.range;
    option->check(std::holds_alternative<Argument::Real*>(argument.value)
                      ? CLI::Range(static_cast<double>(least), static_cast<double>(most))
                      : CLI::Range(least, most));
  }
  if (!argument.needs.empty()) option->needs(app.get_option(argument.needs));
  if (!argument.excludes.empty()) option->excludes(app.get_option(argument.excludes));
}

}  // namespace

ParsedLine parse_command_line(std::span<const std::unique_ptr<commands::Command>> commands,
                              const std::string& version, int argc, char** argv) {
  ParsedLine line;
  CLI::App app("Compiler and cycle-approximate simulator for a Neural Engine style accelerator.",
               "anesim");
  app.set_version_flag("--version", version);
  app.add_flag_callback(
      "-v,--verbose", [&] { line.verbose = true; }, "Log each phase");
  app.require_subcommand(0, 1)->fallthrough();
  for (const auto& command : commands) {
    CLI::App* own = app.add_subcommand(std::string(command->name()), std::string(command->help()));
    own->callback([&] { line.command = command.get(); });
    // Declaring the arguments of every command would slow down each start.
    own->preparse_callback([own, &command](std::size_t) {
      for (const Argument& argument : command->arguments()) add_argument(*own, argument);
    });
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::ostringstream answer;
    if (app.exit(error, answer) != 0) return {};
    return {.answer = answer.str()};
  }
  if (line.command == nullptr) std::fputs(app.help().c_str(), stderr);
  return line;
}

}  // namespace anesim::cli
