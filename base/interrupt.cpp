#include "anesim/base/interrupt.hpp"

#include <utility>

namespace anesim {
namespace {

thread_local InterruptScope* innermost = nullptr;

}  // namespace

InterruptScope::InterruptScope(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(innermost, this)) {}

InterruptScope::~InterruptScope() { innermost = outer_; }

void check_interrupt() {
  if (innermost == nullptr) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < innermost->next_) return;
  innermost->next_ = now + std::chrono::milliseconds(50);
  if (innermost->check_) innermost->check_();
}

}  // namespace anesim
