// Targets as YAML files.
#pragma once

#include <span>
#include <string>

#include "anesim/isa/target/target.hpp"

namespace anesim::isa {

/// Sets each key, and warns of those that the target's array does not read.
void override_keys(Target& target, std::span<const Setting> overrides);

/// Loads a bundled target or a file, follows its `extends` chain, then applies `overrides`. A file
/// whose name ends in `.cfg` is SCALE-Sim's.
Target load_target(const std::string& name_or_path, std::span<const Setting> overrides = {});

/// A complete file that `load_target` reads back to the same target.
std::string format_target(const Target& target);

/// The keys that one file sets, `extends` among them.
std::vector<Setting> parse_target_file(const std::string& text);

}  // namespace anesim::isa
