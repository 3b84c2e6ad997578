// Threads that share the parts of one job. Jobs last microseconds, so the threads stay awake
// between them.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace anesim::simulator {

class Crew {
 public:
  using Work = std::function<void(int member, std::int64_t part)>;

  /// The caller is member 0. There are no more members than the machine has cores.
  explicit Crew(int threads);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  int size() const { return static_cast<int>(shares_.size()); }

  /// Returns when every part is done, or throws what the first of the failed parts threw.
  void run(std::int64_t parts, const Work& work);

 private:
  /// A member starts on the same share of each job, whose data its cache is likely to hold.
  struct alignas(64) Share {
    std::atomic<std::int64_t> next;
    std::int64_t end = 0;
  };

  void serve(int member);
  void take_parts(int member, const Work& work);

  std::vector<Share> shares_;
  std::vector<std::thread> helpers_;
  std::atomic<const Work*> work_ = nullptr;
  std::atomic<unsigned> calls_ = 0;
  std::atomic<int> working_ = 0;
  std::atomic<bool> dismissed_ = false;

  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  std::int64_t failed_part_ = 0;
};

}  // namespace anesim::simulator
