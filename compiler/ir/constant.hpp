// The value of a constant, which may be absent or not computed yet. Timing a model never asks
// for its weights, so they cost neither time nor memory.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "anesim/base/tensor.hpp"

namespace anesim::compiler {

struct Quantised;
struct WeightPositions;

class Constant {
 public:
  Constant() = default;
  explicit Constant(Tensor tensor);

  static Constant deferred(std::function<Tensor()> compute, bool seeded = false);

  /// `weight` names what the model left out, and `reason` says how.
  static Constant missing(std::string weight, std::string reason);

  /// Whether it is a default one, which is not even missing.
  bool is_unset() const { return state_ == nullptr; }
  bool has_value() const { return state_ != nullptr && state_->weight.empty(); }

  /// Whether the compiler may act on the value. It may not on a seeded one, or a model's cycles
  /// would depend on `--random`.
  bool is_known() const { return has_value() && !state_->seeded; }

  /// Computes the value if necessary. Refuses a constant that is missing.
  Tensor value() const;

  /// The integers, scales and zero points, if the model stores the constant quantised.
  const Quantised* quantised() const;
  /// The same, or the palette or the mask, if the model stores it compressed in any way.
  const Quantised* compressed() const { return quantised_.get(); }
  Constant stored_as(std::optional<Quantised> form) const;

  /// The name of the model's weight from which this constant was folded, if there is one.
  const std::string& source() const { return source_; }
  Constant folded_from(std::string weight) const;

  /// Whether the compiler made it, as it does the matrix of a resize. It is then not one of the
  /// model's weights, and is never pruned or quantised.
  bool is_generated() const { return generated_; }
  Constant as_generated(bool generated = true) const;

  /// Where the model's weights lie in it, if a lowering has reordered or padded them.
  const WeightPositions* positions() const { return positions_.get(); }
  Constant with_positions(std::optional<WeightPositions> positions) const;

 private:
  struct State {
    std::function<Tensor()> compute;
    Tensor tensor;
    std::string weight;
    std::string reason;
    bool seeded = false;
  };

  std::shared_ptr<State> state_;
  std::shared_ptr<const Quantised> quantised_;
  std::string source_;
  std::shared_ptr<const WeightPositions> positions_;
  bool generated_ = false;
};

/// An already-compressed constant, whose value is `(codes - zero) * scale` unless `kind` says
/// otherwise.
struct Quantised {
  Constant codes;  ///< i8 or u8, in the constant's shape.
  Constant scale;  ///< Of the same rank, with one element for each block.
  Constant zero;   ///< In the codes' dtype and the scale's shape.
  Shape block;     ///< The indices along each axis that share a scale. Last blocks may be short.
  int bits = 8;
  bool symmetric = true;    ///< Whether the codes are signed and every zero point is 0.
  DType dtype = DType::i8;  ///< The dtype of `codes`.

  /// With a `palette`, `scale` holds the number of each block's table. `values` has only a mask.
  enum class Kind : std::uint8_t { affine, palette, values };
  Kind kind = Kind::affine;
  Constant tables;    ///< [table, lane, entry], where an output channel's lane is its index modulo
                      ///< `lanes`.
  int64_t lanes = 1;  ///< The consecutive output channels that share their codes.
  bool lanes_last = false;        ///< Whether those channels are the last axis, or else the first.
  Constant mask;                  ///< u8, in the constant's shape. Where it is 0, so is the value.
  std::optional<double> density;  ///< It is set if there is a mask.
};

inline const Quantised* Constant::quantised() const {
  return quantised_ && quantised_->kind == Quantised::Kind::affine && !quantised_->density
             ? quantised_.get()
             : nullptr;
}

struct WeightPositions {
  /// In the constant's shape: each element's place in the model's matrix, counted from 1. It is 0
  /// for a zero that the lowering added.
  Constant indices;
  Shape matrix;                 ///< The model's weights, with a row for each output channel.
  bool follows_target = false;  ///< Whether another target would add other zeros.

  Tensor to_model(const Tensor& lowered) const;
  Tensor from_model(const Tensor& weights, const Shape& lowered) const;
};

}  // namespace anesim::compiler
