#include "anesim/simulator/datapath/crew.hpp"

#include <algorithm>
#include <chrono>
#include <system_error>
#include <utility>

namespace anesim::simulator {

Crew::Crew(int threads)
    : shares_(std::clamp<unsigned>(std::max(threads, 1), 1,
                                   std::max(std::thread::hardware_concurrency(), 1U))) {
  helpers_.reserve(shares_.size());
  try {
    for (int member = 1; member < size(); ++member)
      helpers_.emplace_back(&Crew::serve, this, member);
  } catch (const std::system_error&) {
    // The others take the shares of the threads that the system would not start.
  }
}

Crew::~Crew() {
  dismissed_ = true;
  ++calls_;
  calls_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void Crew::run(std::int64_t parts, const Work& work) {
  if (parts == 1 || helpers_.empty()) {
    for (std::int64_t part = 0; part < parts; ++part) work(0, part);
    return;
  }
  for (int member = 0; member < size(); ++member) {
    shares_[member].next = parts * member / size();
    shares_[member].end = parts * (member + 1) / size();
  }
  work_ = &work;
  ++calls_;
  calls_.notify_all();
  take_parts(0, work);
  // A helper counts itself before it looks for work, so a late one is either seen or finds none.
  work_ = nullptr;
  while (working_ > 0) std::this_thread::yield();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Crew::serve(int member) {
  using Clock = std::chrono::steady_clock;
  for (unsigned seen = 0; !dismissed_;) {
    const auto bedtime = Clock::now() + std::chrono::milliseconds(1);
    while (calls_ == seen && Clock::now() < bedtime) std::this_thread::yield();
    calls_.wait(seen);
    seen = calls_;
    ++working_;
    if (const Work* work = work_) take_parts(member, *work);
    --working_;
  }
}

void Crew::take_parts(int member, const Work& work) {
  for (int i = 0; i < size(); ++i) {
    Share& share = shares_[(member + i) % size()];
    for (std::int64_t part = share.next++; part < share.end; part = share.next++) {
      try {
        work(member, part);
      } catch (...) {
        const std::scoped_lock lock(failure_mutex_);
        if (failure_ && failed_part_ < part) continue;
        failure_ = std::current_exception();
        failed_part_ = part;
      }
    }
  }
}

}  // namespace anesim::simulator
