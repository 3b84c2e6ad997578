// How a matrix of weights is stored: one of the engine's codecs, or a sparse format expression.
// A row is an output channel, and a column is a tap of an input channel.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "anesim/base/enum.hpp"
#include "anesim/base/math.hpp"

namespace anesim::isa {

/// The decoders that a target may have. `lut4` serves palettes of up to 4 bits, and `lut8` those
/// of 6 and 8. `sparse` serves every format expression but the mask.
enum class Decoder : std::uint8_t { int8, blockwise, lut4, lut8, mask, sparse };
constexpr auto enum_names(Decoder /*tag*/) {
  return names("int8", "blockwise", "lut4", "lut8", "mask", "sparse");
}

/// A weight is `(code - zero) * scale`, rounded to fp16.
struct AffineCodes {
  int bits = 8;           ///< 4 or 8.
  int64_t block = 0;      ///< Columns that share an fp16 scale. With 0, a row shares an fp32 one.
  bool has_zero = false;  ///< Whether a zero point goes with each scale. Codes are then unsigned.
  bool operator==(const AffineCodes&) const = default;
};

/// A weight is the entry of a table of fp16 values that its code names.
struct PaletteCodes {
  int bits = 0;
  int64_t group = 0;   ///< The rows that share a table. With 0, the whole matrix does.
  int64_t vector = 1;  ///< The rows that share their codes. Each of them has a table of its own.
};

/// A format that has been parsed, validated and planned. Copies share the plan.
class WeightFormat {
 public:
  enum class Kind : std::uint8_t { dense, affine, palette, sparse };
  struct Plan;

  /// Dense fp16.
  WeightFormat();
  /// Takes a name or an expression, and refuses one that is malformed or not invertible.
  /// Each text is planned once in a process.
  static WeightFormat parse(std::string_view text);
  static WeightFormat of(const AffineCodes& codes);

  /// The shortest text that parses to this format.
  const std::string& name() const;
  Kind kind() const;
  bool is_lossless() const { return kind() == Kind::dense || kind() == Kind::sparse; }
  /// For any kind but `dense`.
  Decoder decoder() const;
  /// The first decoder that it needs and `decoders` lacks. A mask over codes needs two.
  std::optional<Decoder> missing_decoder(const EnumArray<Decoder, bool>& decoders) const;
  /// Whether it has a bit mask. The decoder then scans a bit for each weight, zeros included.
  bool scans_mask() const;
  /// The output channels that share a palette. It is 0 if all do, or if there is no palette.
  int64_t palette_group() const;
  const Plan& plan() const { return *plan_; }

 private:
  explicit WeightFormat(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

  std::shared_ptr<const Plan> plan_;
};

/// `WeightFormat::parse`, but cheap enough to call for every tile. The empty text of an operand
/// that is not compressed gives dense fp16. The result is valid until the thread's next call.
const WeightFormat& parse_cached(std::string_view text);

inline bool format_scans_mask(std::string_view text) { return parse_cached(text).scans_mask(); }

/// The formats that have a name: dense fp16 first, and registered formats last.
std::vector<WeightFormat> named_formats();

/// Names a sparse format for the rest of the process, as in
/// `register_format("two-masks", "i: dense, j/16: mask, j%16: mask")`. Refuses a name that is
/// taken, a malformed expression, and an expression that already has a name.
void register_format(std::string_view name, std::string_view expression);

}  // namespace anesim::isa
