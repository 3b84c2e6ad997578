#include "anesim/isa/target/scale_sim_file.hpp"

#include <map>

#include "anesim/base/limits.hpp"

namespace anesim::isa {
namespace {

/// The entries of an INI file. SCALE-Sim's keys are unique and have moved between sections from one
/// version to the next, so the sections are left out.
class IniEntries {
 public:
  explicit IniEntries(std::string_view text) {
    int number = 0;
    for (const std::string_view line : split(text, '\n'))
      within(fmt::format("line {}", ++number), [&] { add(line, number); });
  }

  bool has(std::string_view key) const { return entries_.contains(lower_case(key)); }

  /// Removes the entry, and returns what `read` makes of its value in lower case.
  template <class Read>
  auto take(std::string_view key, Read read) {
    const auto entry = entries_.extract(lower_case(key));
    if (entry.empty()) refuse("it has no {}", key);
    return within(fmt::format("line {}: {}", entry.mapped().line, entry.mapped().key),
                  [&] { return read(entry.mapped().value); });
  }

  void drop(std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) entries_.erase(lower_case(key));
  }

  /// The keys that remain, in the file's order, but for those that only switch something off.
  std::vector<std::string> remaining() const {
    std::map<int, std::string> by_line;
    for (const auto& [name, entry] : entries_) {
      if (entry.value != "false" && entry.value != "none") by_line[entry.line] = entry.key;
    }
    std::vector<std::string> keys;
    for (const auto& [line, key] : by_line) keys.push_back(key);
    return keys;
  }

 private:
  struct Entry {
    std::string key;
    std::string value;
    int line = 0;
  };

  void add(std::string_view line, int number) {
    line = trim(line.substr(0, line.find_first_of("#;")));
    if (line.empty() || (line.starts_with('[') && line.ends_with(']'))) return;
    const auto separator = line.find_first_of(":=");
    if (separator == std::string_view::npos || separator == 0)
      refuse("expected a [section], or a key such as 'ArrayHeight: 32'");
    if (entries_.size() == kMostIniKeys)
      refuse("the file passes the limit of {} keys", kMostIniKeys);
    const std::string key(trim(line.substr(0, separator)));
    std::string value = lower_case(trim(line.substr(separator + 1)));
    std::erase_if(value, [](char c) { return c == '"' || c == '\''; });
    if (!entries_.try_emplace(lower_case(key), Entry{key, value, number}).second)
      refuse("{} is set twice", key);
  }

  std::map<std::string, Entry> entries_;
};

/// The setting, once it is known to be within its key's range.
Setting checked_setting(std::string_view key, std::string value) {
  Setting setting{std::string(key), std::move(value)};
  Target trial;
  set_key(trial, setting);
  return setting;
}

void read_array(IniEntries& entries, std::vector<Setting>& settings) {
  const auto add = [&](std::string_view from, std::string_view to, std::string_view unit) {
    settings.push_back(entries.take(from, [&](const std::string& value) {
      if (!(parse_real(value) > 0)) refuse("it must be above 0");
      return checked_setting(to, fmt::format("{}{}", value, unit));
    }));
  };
  add("ArrayHeight", "engine.rows", "");
  add("ArrayWidth", "engine.columns", "");
  for (const auto& [operand, key] :
       {std::pair("Ifmap", "sram.size"), std::pair("Filter", "engine.kernel_memory"),
        std::pair("Ofmap", "engine.accumulator_memory")}) {
    // SCALE-Sim 1 leaves the unit out of the key.
    const std::string stem = fmt::format("{}SramSz", operand);
    add(entries.has(stem) ? stem : stem + "kB", key, "KiB");
  }
  settings.push_back(entries.take("Dataflow", [](const std::string& value) {
    return Setting{"engine.dataflow",
                   std::string(kNames<Dataflow>.at(choose(value, names("ws", "os", "is"))))};
  }));
}

void read_bandwidth(IniEntries& entries, ScaleSimFile& file) {
  const auto is_user = [](const std::string& value) {
    return choose(value, names("calc", "user")) == 1;
  };
  if (!entries.has("InterfaceBandwidth") || !entries.take("InterfaceBandwidth", is_user))
    return entries.drop({"Bandwidth"});
  file.settings.push_back(entries.take("Bandwidth", [&](const std::string& value) {
    const std::vector<std::string_view> each = split(value, ',');
    const std::string_view words = trim(each.at(0));
    if (std::ranges::any_of(each, [&](std::string_view other) { return trim(other) != words; }))
      file.ignored.emplace_back("Bandwidth after its first value");
    // A word is a byte, and the clock of the family `scale-sim` is 1 GHz.
    return checked_setting("dram.bandwidth", fmt::format("{}GB/s", parse_real(words)));
  }));
}

void read_sparsity(IniEntries& entries, std::vector<Setting>& settings) {
  const auto is_true = [](const std::string& value) {
    return choose(value, names("false", "true")) == 1;
  };
  if (!entries.has("SparsitySupport") || !entries.take("SparsitySupport", is_true))
    return entries.drop(
        {"SparseRep", "OptimizedMapping", "BlockSize", "RandomNumberGeneratorSeed"});
  settings.push_back({"engine.zero_skipping", "true"});
  settings.push_back({"weights.decoders", "[mask, sparse]"});
}

}  // namespace

ScaleSimFile parse_scale_sim_file(std::string_view text) {
  IniEntries entries(text);
  ScaleSimFile file{{{"extends", "scale-sim"}}};
  read_array(entries, file.settings);
  read_bandwidth(entries, file);
  read_sparsity(entries, file.settings);
  // These only name SCALE-Sim's output folder and shift the addresses in its traces.
  entries.drop({"run_name", "IfmapOffset", "FilterOffset", "OfmapOffset"});
  append_new(file.ignored, entries.remaining());
  return file;
}

}  // namespace anesim::isa
