// A progress bar on standard error. Where that is no terminal, it is a line every few seconds.
#pragma once

#include "anesim/driver/sweep/sweep.hpp"

namespace anesim::cli {

class ProgressBar {
 public:
  void operator()(const sweep::Progress& progress);

 private:
  double shown_ = 0;
};

}  // namespace anesim::cli
