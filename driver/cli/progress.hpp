// A progress bar on standard error. Where that is no terminal, it is a line every few seconds.
#pragma once

#include "anesim/base/progress.hpp"

namespace anesim::cli {

/// It stays hidden for the first seconds, so that quick runs print nothing.
class ProgressBar {
 public:
  void operator()(const WorkDone& work);

  /// Replaces the bar with a line that stays.
  void finish(const WorkDone& work);

 private:
  std::chrono::steady_clock::time_point shown_ = std::chrono::steady_clock::now();
  bool has_appeared_ = false;
};

}  // namespace anesim::cli
