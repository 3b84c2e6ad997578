// What follows from a row of the option table: its names, and its value to and from text.
// Each type of member has an overload of `option_type`, `parse_option` and `format_option`.
#include <limits>

#include "anesim/base/hash.hpp"
#include "anesim/driver/option_table.hpp"

namespace anesim {
namespace {

using Seed = std::optional<std::uint64_t>;
using TextList = std::vector<std::string>;
using Settings = std::vector<isa::Setting>;
template <class Value>
using ByName = std::map<std::string, Value>;

OptionType option_type(bool Options::*) { return OptionType::boolean; }
OptionType option_type(int Options::*) { return OptionType::count; }
OptionType option_type(int64_t Options::*) { return OptionType::count; }
OptionType option_type(double Options::*) { return OptionType::real; }
OptionType option_type(Seed Options::*) { return OptionType::seed; }
OptionType option_type(std::string Options::*) { return OptionType::text; }
OptionType option_type(TextList Options::*) { return OptionType::list; }
OptionType option_type(ByName<int64_t> Options::*) { return OptionType::named_sizes; }
OptionType option_type(ByName<Shape> Options::*) { return OptionType::named_shapes; }
OptionType option_type(ByName<std::string> Options::*) { return OptionType::named_texts; }
OptionType option_type(NamedTensors Options::*) { return OptionType::named_tensors; }
OptionType option_type(Settings Options::*) { return OptionType::target_keys; }

struct OptionText {
  const OptionRow& row;
  const std::string& text;
  const std::string& entry;
};

int64_t parse_count(const OptionText& given, int64_t most) {
  const int64_t count = parse_integer(given.text);
  const int64_t least = given.row.least.value_or(0);
  if (count < least) refuse("{} is less than {}", count, least);
  if (count > most) refuse("{} is more than {}", count, most);
  return count;
}

void parse_option(bool& value, const OptionText& given) {
  value = choose(lower_case(given.text), names("false", "true")) == 1;
}
void parse_option(int& value, const OptionText& given) {
  value = static_cast<int>(parse_count(given, std::numeric_limits<int>::max()));
}
void parse_option(int64_t& value, const OptionText& given) {
  value = parse_count(given, std::numeric_limits<int64_t>::max());
}
void parse_option(double& value, const OptionText& given) { value = parse_real(given.text); }
void parse_option(Seed& value, const OptionText& given) { value = parse_integer(given.text); }
void parse_option(std::string& value, const OptionText& given) { value = given.text; }

/// The list may be in brackets, as YAML writes it. `none` stands for no item.
void parse_option(TextList& items, const OptionText& given) {
  std::string_view text = given.text;
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  items.clear();
  for (const std::string_view item : split(text, ',')) {
    if (!trim(item).empty() && trim(item) != "none") items.emplace_back(trim(item));
  }
}

void parse_option(ByName<int64_t>& sizes, const OptionText& given) {
  if ((sizes[given.entry] = parse_integer(given.text)) < 0)
    refuse("a size cannot be {}", given.text);
}
void parse_option(ByName<Shape>& shapes, const OptionText& given) {
  shapes[given.entry] = parse_shape(given.text);
}
void parse_option(ByName<std::string>& texts, const OptionText& given) {
  texts[given.entry] = given.text;
}
void parse_option(NamedTensors& tensors, const OptionText& given) {
  tensors.insert_or_assign(given.entry, load_tensor(given.text));
}
void parse_option(Settings& keys, const OptionText& given) {
  keys.push_back({given.entry, given.text});
}

/// Each setting's key is the name of its entry in a mapping, and is otherwise empty.
Settings format_option(bool value) { return {{"", value ? "true" : "false"}}; }
Settings format_option(int value) { return {{"", std::to_string(value)}}; }
Settings format_option(int64_t value) { return {{"", std::to_string(value)}}; }
Settings format_option(double value) { return {{"", fmt::format("{}", value)}}; }
Settings format_option(const Seed& seed) {
  return seed ? Settings{{"", std::to_string(*seed)}} : Settings{};
}
Settings format_option(const std::string& text) { return {{"", text}}; }
Settings format_option(const TextList& items) { return {{"", join(items, ",")}}; }
Settings format_option(const Shape& shape) { return {{"", format_shape(shape)}}; }
Settings format_option(const Settings& keys) { return keys; }
Settings format_option(const NamedTensors& /*tensors*/) {
  throw std::logic_error("tensors have no form as text, so no result or job can hold them");
}

template <class Value>
Settings format_option(const ByName<Value>& entries) {
  Settings settings;
  for (const auto& [name, value] : entries)
    settings.push_back({name, format_option(value)[0].value});
  return settings;
}

std::string setting_key(const OptionRow& row, std::string_view entry = "") {
  return row.is_mapping() ? fmt::format("{}.{}", row.name, entry) : std::string(row.name);
}

Settings echo_of(const OptionRow& row, const Options& options, const compiler::Graph& graph) {
  Settings settings;
  switch (row.echo) {
    case Echo::never: break;
    case Echo::always: settings = row.settings(options); break;
    case Echo::unless_default:
      if (row.contents == nullptr) {
        if (!row.has_default_value(options)) settings = row.settings(options);
      } else if (const auto& text = options.*row.contents) {
        settings = row.settings(options);
        settings.at(0).value += fmt::format(" {:016x}", hash_bytes(*text));
      }
      break;
    case Echo::input_shapes:
      for (const compiler::NodeId input : graph.inputs)
        settings.push_back(
            {setting_key(row, graph[input].name), format_shape(graph[input].shape())});
      break;
  }
  return settings;
}

}  // namespace

OptionType OptionRow::type() const {
  return std::visit([](auto pointer) { return option_type(pointer); }, member);
}

bool OptionRow::is_mapping() const {
  switch (type()) {
    case OptionType::boolean:
    case OptionType::count:
    case OptionType::real:
    case OptionType::seed:
    case OptionType::text:
    case OptionType::list: break;
    case OptionType::named_sizes:
    case OptionType::named_shapes:
    case OptionType::named_texts:
    case OptionType::named_tensors:
    case OptionType::target_keys: return true;
  }
  return false;
}

bool OptionRow::is_taken_by(OptionCommand command) const {
  return std::ranges::count(commands, command) > 0;
}

std::string OptionRow::flag() const {
  std::string text = has_flag ? fmt::format("--{}", name) : "";
  std::ranges::replace(text, '_', '-');
  return text;
}

std::string OptionRow::keyword() const {
  if (!has_keyword) return "";
  return std::string(plural.empty() ? name : plural);
}

std::string OptionRow::sweep_key() const { return job == JobPart::none ? "" : setting_key(*this); }

void OptionRow::read(Options& options, const std::string& text, const std::string& entry) const {
  std::visit([&](auto pointer) { parse_option(options.*pointer, {*this, text, entry}); }, member);
}

bool OptionRow::has_default_value(const Options& options) const {
  static const Options kDefaults;
  // A list of one empty text is not the default, although it has the same text.
  if (const auto* list = std::get_if<TextList Options::*>(&member))
    return options.**list == kDefaults.**list;
  return std::ranges::equal(settings(options), settings(kDefaults), {}, &isa::Setting::value,
                            &isa::Setting::value);
}

Settings OptionRow::settings(const Options& options) const {
  Settings all = std::visit([&](auto pointer) { return format_option(options.*pointer); }, member);
  for (isa::Setting& setting : all) setting.key = setting_key(*this, setting.key);
  return all;
}

Settings echoed_options(const Options& options, const compiler::Graph& graph) {
  Settings settings;
  for (const OptionRow& row : option_table())
    std::ranges::move(echo_of(row, options, graph), std::back_inserter(settings));
  return settings;
}

}  // namespace anesim
