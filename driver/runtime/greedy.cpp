#include "anesim/driver/runtime/greedy.hpp"

#include "anesim/compiler/emit/host_call.hpp"
#include "anesim/isa/check/checker.hpp"

namespace anesim::runtime {
namespace {

/// A cache is `[batch, heads, positions, size]`.
constexpr std::size_t kPositionAxis = 2;

/// The program, with the rows that it writes to each cache moved to those of `position`.
isa::Program moved_to(isa::Program program, int64_t position) {
  std::map<Address, const isa::Binding*> caches_by_end;
  for (const isa::Binding& input : program.inputs) {
    if (input.keeper == isa::Keeper::engine) caches_by_end[input.address + span_of(input)] = &input;
  }
  for (isa::Task& task : program.tasks) {
    for (isa::Operand& operand : task.operands) {
      for (isa::Piece& piece : operand.pieces) {
        const auto found = caches_by_end.upper_bound(piece.address);
        if (!operand.written() || piece.space != isa::Space::dram || found == caches_by_end.end() ||
            piece.address < found->second->address)
          continue;
        const isa::Binding& cache = *found->second;
        const int64_t row = position % cache.shape[kPositionAxis];
        piece.address =
            piece.address + Bytes(row * cache.strides[kPositionAxis] * size_of(cache.stored));
      }
    }
  }
  isa::check_program(program);
  return program;
}

/// One sequence, in every row of the batch.
class Sequence {
 public:
  Sequence(const Programs& programs, Shape prompt, const Options& options,
           std::vector<std::string>& warnings)
      : programs_(programs), tokens_(std::move(prompt)), options_(options), warnings_(warnings) {}

  const Shape& tokens() const { return tokens_; }

  /// Runs a call, and appends the token that it gives, if it gives logits.
  void run(const PlacedCall& placed) {
    const auto& [call, place] = placed;
    // Contexts only grow, so one program's weights at a time are enough in this machine's memory.
    if (std::exchange(compiled_for_, call) != call) {
      program_ = {};
      program_ = programs_.compile(call, true);
    }
    NamedTensors given = position_inputs(programs_.config(), call, place);
    Shape ids(tokens_.begin() + place.first, tokens_.begin() + place.first + place.used);
    ids.resize(call.tokens, ids.back());
    given["input_ids"] = Tensor::of({1, call.tokens}, ids).expand({call.batch, call.tokens});
    simulator::Values values{{}, compiler::run_host_call, {}, options_.threads};
    std::size_t cache = 0;
    for (const isa::Binding& input : program_.inputs) {
      if (input.keeper == isa::Keeper::engine && cache == caches_.size())
        caches_.emplace_back(input.declared, input.shape);
      values.inputs.push_back(input.keeper == isa::Keeper::engine ? caches_[cache++]
                                                                  : given.at(input.name));
    }
    const Run finished =
        simulator::simulate(moved_to(program_, place.first), values, {}, options_.stalls);
    append_new(warnings_, finished.result.warnings);
    caches_.assign(finished.outputs.end() - std::ssize(caches_), finished.outputs.end());
    if (call.logits == compiler::hub::Logits::none) return;
    const std::vector<float> logits = finished.outputs[0].slice(0, 0, 1).to_vector<float>();
    tokens_.push_back(std::ranges::max_element(logits) - logits.begin());
  }

 private:
  const Programs& programs_;
  Shape tokens_;
  const Options& options_;
  std::vector<std::string>& warnings_;
  std::optional<Call> compiled_for_;
  isa::Program program_;
  std::vector<Tensor> caches_;
};

}  // namespace

Shape greedy_tokens(const Programs& programs, const Shape& prompt, const Options& options,
                    std::vector<std::string>& warnings) {
  const CallPlan& plan = programs.plan();
  Sequence sequence(programs, prompt, options, warnings);
  for (const PlacedCall& chunk : plan.prefill()) sequence.run(chunk);
  for (int64_t length = std::ssize(prompt) + 1; length < std::ssize(prompt) + options.new_tokens;
       ++length)
    sequence.run({plan.step(plan.context_for(length)), {length - 1, 1, length}});
  return {sequence.tokens().begin() + std::ssize(prompt), sequence.tokens().end()};
}

}  // namespace anesim::runtime
