#include "anesim/driver/cli/progress.hpp"

#include <unistd.h>

#include <cmath>

namespace anesim::cli {
namespace {

std::string clock_text(double seconds) {
  const int64_t whole = std::llround(seconds);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

void ProgressBar::operator()(const sweep::Progress& progress) {
  const bool terminal = ::isatty(STDERR_FILENO) != 0;
  const bool last = progress.done == progress.total;
  if (!last && progress.seconds < shown_ + (terminal ? 0.1 : 5)) return;
  shown_ = progress.seconds;

  constexpr int64_t kWidth = 30;
  const double share = static_cast<double>(progress.done) / static_cast<double>(progress.total);
  std::string time = "in " + clock_text(progress.seconds);
  if (!last)
    time = progress.done == 0 ? "" : clock_text(progress.seconds * (1 / share - 1)) + " left";
  const std::string line =
      fmt::format("{}[{:{}}] {}/{} points {:14}{}", terminal ? "\r" : "",
                  std::string(kWidth * progress.done / progress.total, '#'), kWidth, progress.done,
                  progress.total, time, last || !terminal ? "\n" : "");
  // Progress that cannot be shown is no reason to stop.
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace anesim::cli
