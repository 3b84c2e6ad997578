#include "anesim/isa/target/target_file.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <filesystem>

#include "anesim/base/bundled.hpp"
#include "anesim/base/encoding.hpp"
#include "anesim/base/file.hpp"
#include "anesim/base/text.hpp"
#include "anesim/isa/target/nested_keys.hpp"
#include "anesim/isa/target/scale_sim_file.hpp"
#include "anesim/isa/target/yaml_documents.hpp"

namespace anesim::isa {
namespace {

namespace fs = std::filesystem;

struct Source {
  std::string id;  ///< A bundled name, or a file's canonical path.
  std::string text;
  fs::path folder;
  bool is_bundled = false;
  bool is_scale_sim = false;
};

/// A bundled name wins, so that a user's own m1.yaml can say `extends: m1`.
Source find_source(const std::string& name, const fs::path& folder) {
  for (const char* kind : {"targets", "families"}) {
    if (const auto bundled = find_bundled(kind, lower_case(name)))
      return {lower_case(name), std::string(*bundled), {}, true};
  }
  for (const char* extension : {"", ".yaml", ".yml", ".cfg"}) {
    const fs::path path = folder / (name + extension);
    std::error_code ignored;
    if (!fs::exists(path, ignored) || fs::is_directory(path, ignored)) continue;
    const Storage bytes = read_file(path);
    return {fs::weakly_canonical(path, ignored).string(),
            within(path.string(), [&] { return decode_text(bytes.text()); }), path.parent_path(),
            false, lower_case(path.extension().string()) == ".cfg"};
  }
  refuse("no target '{}': it is neither a file nor one of the bundled targets ({})", name,
         join(bundled_names("targets"), ", "));
}

std::string scalar_text(const YAML::Node& value) {
  if (value.IsScalar()) return value.Scalar();
  if (!value.IsSequence()) refuse("it has no value");
  std::vector<std::string> items;
  for (const YAML::Node& item : value) {
    if (!item.IsScalar()) refuse("a list holds words, as in [int8, lut4]");
    items.push_back(item.Scalar());
  }
  return fmt::format("[{}]", join(items, ", "));
}

void add_settings(const YAML::Node& map, std::vector<Setting>& settings) {
  const auto add = [&](const std::string& key, const YAML::Node& at, const YAML::Node& value) {
    within(fmt::format("line {}", at.Mark().line + 1), [&] {
      if (std::ranges::count(settings, key, &Setting::key) > 0) refuse("{} is set twice", key);
      settings.push_back({key, within(key, [&] { return scalar_text(value); })});
      // A bad key or value is refused here, while its line is known.
      Target trial;
      if (key != "extends") set_key(trial, settings.back());
    });
  };
  for_each_nested_key(
      map, [](std::string_view part) { return lower_case(trim(part)); },
      [](const YAML::Node& node) { return node.IsMap(); }, add);
}

/// What a target's file and the files that it extends say.
struct Chain {
  std::vector<Setting> settings;  ///< Those of the first ancestor come first.
  /// The settings with which the user's own file changes its parent.
  std::vector<Setting> changes;
  std::vector<std::string> warnings;
};

std::vector<Setting> parse_source(const std::string& name, const Source& source, Chain& chain) {
  if (!source.is_scale_sim) return parse_target_file(source.text);
  ScaleSimFile file = parse_scale_sim_file(source.text);
  if (!file.ignored.empty())
    chain.warnings.push_back(
        fmt::format("{}: anesim does not model these keys, so they have no effect: {}", name,
                    join(file.ignored, ", ")));
  return std::move(file.settings);
}

/// `path` holds the targets that led here, to catch a circle.
void read_chain(const std::string& name, const fs::path& folder, std::vector<std::string> path,
                Chain& chain) {
  const Source source = find_source(name, folder);
  const bool circular = std::ranges::count(path, source.id) > 0;
  path.push_back(source.id);
  if (circular) refuse("the target extends itself: {}", join(path, " -> "));

  within(name, [&] {
    std::vector<Setting> own = parse_source(name, source, chain);
    if (const auto parent = std::ranges::find(own, "extends", &Setting::key); parent != own.end()) {
      read_chain(parent->value, source.folder, path, chain);
      own.erase(parent);
      if (path.size() == 1 && !source.is_bundled) chain.changes = own;
    }
    chain.settings.push_back({"name", fs::path(name).stem().string()});
    chain.settings.insert(chain.settings.end(), own.begin(), own.end());
  });
}

}  // namespace

std::vector<Setting> parse_target_file(const std::string& text) {
  std::vector<Setting> settings;
  for_each_document(text, [&](const YAML::Node& document) {
    if (!document.IsMap()) refuse("a target is a YAML mapping, such as 'extends: m1'");
    add_settings(document, settings);
  });
  return settings;
}

void override_keys(Target& target, std::span<const Setting> overrides) {
  for (const Setting& setting : overrides) set_key(target, setting);
  warn_of_idle_keys(target, overrides);
}

Target load_target(const std::string& name_or_path, std::span<const Setting> overrides) {
  Chain chain;
  read_chain(name_or_path, {}, {}, chain);
  Target target = within(name_or_path, [&] { return target_from(chain.settings); });
  target.warnings = std::move(chain.warnings);
  // An override may choose another array on purpose, which leaves the file's keys idle.
  warn_of_idle_keys(target, chain.changes);
  override_keys(target, overrides);
  return target;
}

std::string format_target(const Target& target) {
  YAML::Node root(YAML::NodeType::Map);
  for (const Setting& setting : settings_of(target)) {
    YAML::Node node = root;
    for (const auto part : split(setting.key, '.')) node.reset(node[std::string(part)]);
    const bool list = setting.key != "name" && setting.value.starts_with('[');
    node = list ? YAML::Load(setting.value) : YAML::Node(setting.value);
  }
  return YAML::Dump(root) + '\n';
}

}  // namespace anesim::isa
