#include "anesim/driver/runtime/call_plan.hpp"

#include <bit>

namespace anesim::runtime {
namespace {

using compiler::hub::Logits;

/// A chunk has about this many rows over all its sequences, which about balances arithmetic against
/// loading the weights. The activations of a larger one would no longer stay in the SRAM of Apple's
/// chips.
constexpr int64_t kChunkRows = 128;
constexpr int64_t kShortestChunk = 16;
constexpr int64_t kShortestContext = 512;
constexpr int64_t kCapacityGranule = 64;

int64_t power_of_two_below(int64_t n) {
  return static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(n)));
}

/// The tokens of a call for the next chunk, when `left` remain.
int64_t padded_chunk(int64_t left, int64_t chunk) {
  return std::min(static_cast<int64_t>(std::bit_ceil(static_cast<std::uint64_t>(left))), chunk);
}

}  // namespace

CallPlan::CallPlan(const compiler::hub::Config& config, const Lengths& lengths)
    : lengths_(lengths) {
  chunk_ = power_of_two_below(std::max(kChunkRows / lengths.batch, kShortestChunk));
  // A ring holds a chunk beside its window, so a small window gets small chunks.
  if (config.has(compiler::hub::Span::sliding))
    chunk_ = std::min(chunk_, power_of_two_below(std::max<int64_t>(config.window / 4, 2)));
  chunk_ = padded_chunk(lengths.prompt, chunk_);
  const int64_t whole_chunks = (lengths.prompt - 1) / chunk_ * chunk_;
  const int64_t padded = whole_chunks + padded_chunk(lengths.prompt - whole_chunks, chunk_);
  // A cache must have more rows than one call writes, or that call would replace it and not update
  // it.
  const int64_t widest = std::max(chunk_, lengths.guesses + 1);
  const int64_t full =
      round_up(std::max({lengths.total + lengths.guesses, padded, widest + 1}), kCapacityGranule);
  // A ring is a whole number of chunks, so that no chunk wraps around its end.
  const int64_t ring = round_up(std::max<int64_t>(config.window, 2) + widest - 1, chunk_);
  common_ = {.batch = lengths.batch, .capacities = {full, std::min(ring, full)}};
  for (int64_t context = kShortestContext; context < full; context *= 2)
    contexts_.push_back(context);
  contexts_.push_back(full);
}

int64_t CallPlan::context_for(int64_t positions) const {
  expect(positions <= contexts_.back(), "no context is long enough");
  return *std::ranges::lower_bound(contexts_, positions);
}

std::vector<PlacedCall> CallPlan::prefill() const {
  std::vector<PlacedCall> calls;
  for (int64_t first = 0; first < lengths_.prompt; first += chunk_) {
    const int64_t left = lengths_.prompt - first;
    const int64_t tokens = padded_chunk(left, chunk_);
    Call call = step(context_for(first + tokens), tokens);
    call.logits = left <= chunk_ ? Logits::last : Logits::none;
    calls.push_back({call, {first, std::min(left, tokens), lengths_.prompt}});
  }
  return calls;
}

Call CallPlan::step(int64_t context, int64_t tokens) const {
  Call call = common_;
  call.context = context;
  call.tokens = tokens;
  return call;
}

}  // namespace anesim::runtime
