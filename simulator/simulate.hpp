// Runs a program on the SystemC model of the engine.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "anesim/traces/result/events.hpp"
#include "anesim/traces/result/result.hpp"

namespace anesim::simulator {

/// Evaluates a host operator. The simulator passes the call on without interpreting it.
using HostFunction =
    std::function<std::vector<Tensor>(const isa::HostCall&, const std::vector<Tensor>&)>;

/// Is called with each finished output tile, as a dense tensor over the box's five axes.
/// The tensor is valid only during the call.
using TileTap = std::function<void(const isa::Task&, const isa::Box&, const Tensor&)>;

/// Is called before each tile of a convolution, with its input as the array reads it: the values of
/// `isa::value_box`, padding included.
using InputTap = std::function<void(const isa::Task&, const isa::Tile&, std::span<const float>)>;

using Sinks = std::span<traces::Sink* const>;

/// A seed for delaying jobs at random. The delays change the cycles. They change the values only if
/// the program lacks a wait that it needs, so they test its waits.
using Stalls = std::optional<std::uint64_t>;

/// What a run needs to compute values as well as time.
struct Values {
  std::vector<Tensor> inputs;  ///< In the order of the program's inputs.
  HostFunction host;
  TileTap tap;
  int threads = 1;
  InputTap input_tap;
};

struct Run {
  traces::Result result;
  std::vector<Tensor> outputs;  ///< In their declared dtypes.
};

/// Both take a program that has passed `isa::check_program`, and report the same cycles.
/// The first computes no values. Calls from several threads run one after another.
/// `sinks` are sent the run's events, and the caller must `finish` them afterwards.
traces::Result simulate(const isa::Program& program, Sinks sinks = {}, Stalls stalls = {});
Run simulate(const isa::Program& program, const Values& values, Sinks sinks = {},
             Stalls stalls = {});

}  // namespace anesim::simulator
