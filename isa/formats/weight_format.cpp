#include "anesim/isa/formats/weight_format.hpp"

#include <map>
#include <mutex>

#include "anesim/base/limits.hpp"
#include "anesim/isa/formats/expression.hpp"
#include "anesim/isa/formats/plan.hpp"

namespace anesim::isa {
namespace {

using Plan = WeightFormat::Plan;
using Kind = WeightFormat::Kind;

constexpr int64_t kMaxAffineBlock = int64_t{1} << 30;

using Arguments = std::array<int64_t, 2>;

struct NamedFormat {
  std::string_view name;
  Kind kind;
  std::string_view levels;  ///< With `{0}` and `{1}` for the arguments.
  Arguments defaults;       ///< 0 for an argument that the name does not take.
  int bits;
  bool has_zero;

  std::size_t arity() const { return defaults.size() - std::ranges::count(defaults, 0); }
};

// clang-format off
constexpr auto kNamed = std::to_array<NamedFormat>({
    {"fp16",        Kind::dense},
    {"int8",        Kind::affine,  "", {},   8},
    {"int8-block",  Kind::affine,  "", {32}, 8},
    {"int4",        Kind::affine,  "", {},   4},
    {"int4-block",  Kind::affine,  "", {32}, 4},
    {"uint8",       Kind::affine,  "", {},   8, true},
    {"uint8-block", Kind::affine,  "", {32}, 8, true},
    {"uint4",       Kind::affine,  "", {},   4, true},
    {"uint4-block", Kind::affine,  "", {32}, 4, true},
    {"lut4",        Kind::palette, "", {},   4},
    {"lut8",        Kind::palette, "", {},   8},
    {"mask",   Kind::sparse, "i: dense, j: mask"},
    {"coo",    Kind::sparse, "i: compressed(nonunique), j: singleton"},
    {"csr",    Kind::sparse, "i: dense, j: compressed"},
    {"csc",    Kind::sparse, "j: dense, i: compressed"},
    {"dcsr",   Kind::sparse, "i: compressed, j: compressed"},
    {"bsr",    Kind::sparse, "i/{0}: dense, j/{1}: compressed, i%{0}: dense, j%{1}: dense", {4, 4}},
    {"bsc",    Kind::sparse, "j/{1}: dense, i/{0}: compressed, i%{0}: dense, j%{1}: dense", {4, 4}},
    {"dia",    Kind::sparse, "j - i: compressed, j: range"},
    {"delta4", Kind::sparse, "i: dense, j: delta(4)"},
});
// clang-format on

Plan plan_of(const NamedFormat& entry, const Arguments& arguments) {
  Plan plan{.name = std::string(entry.name), .kind = entry.kind};
  if (arguments != entry.defaults) {
    plan.name += fmt::format("({})", join(std::span(arguments).first(entry.arity()), ", "));
  }
  if (entry.kind == Kind::affine) {
    plan.affine = {entry.bits, arguments[0], entry.has_zero};
    plan.decoder = entry.bits == 8 && arguments[0] == 0 ? Decoder::int8 : Decoder::blockwise;
  } else if (entry.kind == Kind::palette) {
    plan.palette_bits = entry.bits;
    plan.decoder = entry.bits == 4 ? Decoder::lut4 : Decoder::lut8;
  } else if (entry.kind == Kind::sparse) {
    plan.levels = parse_levels(fmt::format(fmt::runtime(entry.levels), arguments[0], arguments[1]));
    plan.decoder = entry.name == name_of(Decoder::mask) ? Decoder::mask : Decoder::sparse;
  }
  return plan;
}

Plan plan_expression(std::string_view text) {
  const std::vector<Level> levels = parse_levels(text);
  check_levels(levels);
  Arguments divisors{1, 1};
  for (const Level& level : levels) {
    if (!level.is_diagonal()) divisors[level.index == LevelIndex::i ? 0 : 1] = level.divisor;
  }
  for (const NamedFormat& entry : kNamed) {
    Plan named = plan_of(entry, entry.arity() == divisors.size() ? divisors : entry.defaults);
    if (named.levels == levels) return named;
  }
  return {.name = format_levels(levels), .kind = Kind::sparse, .levels = levels};
}

const NamedFormat& find_named(std::string_view name) {
  const auto found = std::ranges::find(kNamed, name, &NamedFormat::name);
  if (found != kNamed.end()) return *found;
  std::vector<std::string_view> known;
  for (const NamedFormat& entry : kNamed) known.push_back(entry.name);
  refuse("no format has this name; the nearest is '{}'. Give an expression or one of: {}",
         nearest(name, known), join(known, ", "));
}

Plan plan_name(std::string_view text) {
  const auto open = text.find('(');
  const NamedFormat& entry = find_named(trim(text.substr(0, open)));
  Arguments arguments = entry.defaults;
  if (open == std::string_view::npos) return plan_of(entry, arguments);
  if (!text.ends_with(')')) refuse("it must end with ')'");
  const auto parts = split(text.substr(open + 1, text.size() - open - 2), ',');
  if (parts.size() != entry.arity()) {
    refuse("{} takes {}", entry.name,
           names("no arguments", "one block size", "two block sizes")[entry.arity()]);
  }
  const int64_t most = entry.kind == Kind::affine ? kMaxAffineBlock : kMaxDivisor;
  for (std::size_t n = 0; n < parts.size(); ++n) {
    arguments[n] = parse_integer(trim(parts[n]));
    if (arguments[n] < 1 || arguments[n] > most) refuse("a block size is from 1 to {}", most);
  }
  return plan_of(entry, arguments);
}

Plan plan_text(std::string_view text) {
  if (text.size() > kLongestExpression)
    refuse("a format has at most {} characters", kLongestExpression);
  const std::string lower = lower_case(text);
  const bool is_expression =
      trim(lower).starts_with('(') || lower.find_first_of(":>") != std::string::npos;
  return within(fmt::format("format '{}'", printable(text)), [&] {
    return is_expression ? plan_expression(lower) : plan_name(printable(trim(lower)));
  });
}

}  // namespace

WeightFormat::WeightFormat() {
  static const WeightFormat dense = parse(kNamed.front().name);
  plan_ = dense.plan_;
}

WeightFormat WeightFormat::parse(std::string_view text) {
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<const Plan>, std::less<>> plans;
  const std::scoped_lock lock(mutex);
  auto found = plans.find(text);
  if (found == plans.end()) {
    found = plans.emplace(text, std::make_shared<const Plan>(plan_text(text))).first;
  }
  return WeightFormat(found->second);
}

WeightFormat WeightFormat::of(const AffineCodes& codes) {
  const std::string stem = fmt::format("{}int{}", codes.has_zero ? "u" : "", codes.bits);
  return parse(codes.block == 0 ? stem : fmt::format("{}-block({})", stem, codes.block));
}

const std::string& WeightFormat::name() const { return plan_->name; }
Kind WeightFormat::kind() const { return plan_->kind; }

Decoder WeightFormat::decoder() const {
  expect(kind() != Kind::dense, "dense weights have no decoder");
  return plan_->decoder;
}

std::vector<WeightFormat> named_formats() {
  std::vector<WeightFormat> formats;
  for (const NamedFormat& entry : kNamed) formats.push_back(WeightFormat::parse(entry.name));
  return formats;
}

}  // namespace anesim::isa
