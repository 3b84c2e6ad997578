// The programs of one language model, which share its weights and its caches.
#pragma once

#include "anesim/driver/anesim.hpp"
#include "anesim/driver/runtime/call_plan.hpp"

namespace anesim::runtime {

class Programs {
 public:
  /// Refuses a model that is no language model.
  Programs(Model model, Options options, const Lengths& lengths);

  const compiler::hub::Config& config() const;
  const CallPlan& plan() const { return plan_; }

  isa::Program compile(const Call& call, bool weights) const;

  /// Compiles and simulates the program, unless that has been done. With `traced`, it writes the
  /// traces that the options name.
  const traces::Result& timed(const Call& call, bool traced = false);

  /// These are of the programs that have been timed.
  int64_t count() const { return std::ssize(results_); }
  Bytes cache_bytes() const { return cache_bytes_; }
  Bytes memory_bytes() const { return memory_bytes_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  Model model_;
  Options options_;
  isa::Target target_;
  CallPlan plan_;
  std::map<Call, traces::Result> results_;
  Bytes cache_bytes_;
  Bytes memory_bytes_;
  std::vector<std::string> warnings_;
};

/// The DRAM from a binding's first byte to its last.
Bytes span_of(const isa::Binding& binding);

}  // namespace anesim::runtime
