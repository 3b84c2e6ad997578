// SCALE-Sim's hardware files, which are INI, as targets.
#pragma once

#include "anesim/isa/target/target.hpp"

namespace anesim::isa {

struct ScaleSimFile {
  std::vector<Setting> settings;     ///< The target keys that it stands for, `extends` among them.
  std::vector<std::string> ignored;  ///< Its keys that matter to SCALE-Sim and have no effect here.
};

/// Reads the files of SCALE-Sim 1, 2 and 3.
ScaleSimFile parse_scale_sim_file(std::string_view text);

}  // namespace anesim::isa
