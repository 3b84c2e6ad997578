#include "anesim/driver/settings.hpp"

#include "anesim/base/bundled.hpp"
#include "anesim/driver/option_table.hpp"
#include "anesim/isa/target/target_file.hpp"
#include "anesim/traces/result/confidence.hpp"

namespace anesim {
namespace {

struct SweepOption {
  std::string key;
  const OptionRow* row = nullptr;
};

/// A sweep looks keys up for each of its points, so they are spelt only once.
const std::vector<SweepOption>& sweep_options() {
  static const std::vector<SweepOption> kOptions = [] {
    std::vector<SweepOption> options;
    for (const OptionRow& row : option_table()) {
      if (row.job != JobPart::none) options.push_back({row.sweep_key(), &row});
    }
    return options;
  }();
  return kOptions;
}

const SweepOption* find_sweep_option(std::string_view key) {
  for (const SweepOption& option : sweep_options()) {
    if (key.starts_with(option.key) && (key == option.key || option.row->is_mapping()))
      return &option;
  }
  return nullptr;
}

}  // namespace

std::string canonical_key(std::string_view key) {
  key = trim(key);
  std::string plain = lower_case(key);
  std::ranges::replace(plain, '-', '_');
  if (const SweepOption* option = find_sweep_option(plain))
    return std::string(option->key).append(key.substr(option->key.size()));
  static const std::vector<isa::Setting> kTargetKeys = isa::settings_of({});
  if (std::ranges::count(kTargetKeys, plain, &isa::Setting::key) > 0) return plain;
  std::vector<std::string_view> known;
  known.reserve(sweep_options().size() + kTargetKeys.size());
  for (const SweepOption& option : sweep_options()) known.push_back(option.key);
  for (const isa::Setting& setting : kTargetKeys) known.push_back(setting.key);
  refuse("'{}' is neither a target key nor a compiler option; did you mean '{}'?", key,
         nearest(plain, known));
}

void apply_setting(Options& options, const isa::Setting& setting) {
  const std::string key = canonical_key(setting.key);
  const SweepOption* option = find_sweep_option(key);
  if (option == nullptr) return options.set.push_back({key, setting.value});
  within(key, [&] { option->row->read(options, setting.value, key.substr(option->key.size())); });
  if (option->row->job == JobPart::target) options.resolved_target.reset();
}

std::vector<std::string> listed_targets(const std::string& text) {
  std::vector<std::string> targets;
  const bool is_all = lower_case(text) == "all";
  if (!is_all && text.find(',') == std::string::npos) return targets;
  // A file may be called anything.
  for (const char* extension : {"", ".yaml", ".yml", ".cfg"}) {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(text + extension, ignored)) return targets;
  }
  if (is_all) {
    for (const std::string_view name : bundled_names("targets")) {
      if (traces::has_measurements(isa::load_target(std::string(name)))) targets.emplace_back(name);
    }
    return targets;
  }
  for (const std::string_view name : split(text, ',')) {
    if (!trim(name).empty()) targets.emplace_back(trim(name));
  }
  return targets;
}

isa::Target resolve_target(const Options& options) {
  if (!options.resolved_target) {
    if (listed_targets(options.target).empty())
      return isa::load_target(options.target, options.set);
    refuse(
        "'{}' names several targets, which only the commands 'anesim run' and 'anesim check' take; "
        "give one",
        options.target);
  }
  isa::Target target = *options.resolved_target;
  isa::override_keys(target, options.set);
  return target;
}

}  // namespace anesim
