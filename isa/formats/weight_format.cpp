#include "anesim/isa/formats/weight_format.hpp"

#include <deque>
#include <map>
#include <mutex>

#include "anesim/base/limits.hpp"
#include "anesim/base/number_format.hpp"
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
  Decoder decoder;
  std::string_view levels;  ///< A sparse format's expression. `{0}` and `{1}` are its arguments.
  Arguments defaults;       ///< 0 for an argument that the name does not take.
  int bits;
  bool has_zero;

  std::size_t arity() const { return defaults.size() - std::ranges::count(defaults, 0); }
};

// clang-format off
constexpr auto kBuiltIn = std::to_array<NamedFormat>({
    {"fp16",        Kind::dense},
    {"int8",        Kind::affine,  Decoder::int8,      "", {},   8},
    {"int8-block",  Kind::affine,  Decoder::blockwise, "", {32}, 8},
    {"int4",        Kind::affine,  Decoder::blockwise, "", {},   4},
    {"int4-block",  Kind::affine,  Decoder::blockwise, "", {32}, 4},
    {"uint8",       Kind::affine,  Decoder::int8,      "", {},   8, true},
    {"uint8-block", Kind::affine,  Decoder::blockwise, "", {32}, 8, true},
    {"uint4",       Kind::affine,  Decoder::blockwise, "", {},   4, true},
    {"uint4-block", Kind::affine,  Decoder::blockwise, "", {32}, 4, true},
    {"lut1",        Kind::palette, Decoder::lut4,      "", {},   1},
    {"lut2",        Kind::palette, Decoder::lut4,      "", {},   2},
    {"lut3",        Kind::palette, Decoder::lut4,      "", {},   3},
    {"lut4",        Kind::palette, Decoder::lut4,      "", {},   4},
    {"lut6",        Kind::palette, Decoder::lut8,      "", {},   6},
    {"lut8",        Kind::palette, Decoder::lut8,      "", {},   8},
    {"mask",   Kind::sparse, Decoder::mask,   "i: dense, j: mask"},
    {"coo",    Kind::sparse, Decoder::sparse, "i: compressed(nonunique), j: singleton"},
    {"csr",    Kind::sparse, Decoder::sparse, "i: dense, j: compressed"},
    {"csc",    Kind::sparse, Decoder::sparse, "j: dense, i: compressed"},
    {"dcsr",   Kind::sparse, Decoder::sparse, "i: compressed, j: compressed"},
    {"bsr",    Kind::sparse, Decoder::sparse, "i/{0}: dense, j/{1}: compressed, i%{0}: dense, j%{1}: dense", {4, 4}},
    {"bsc",    Kind::sparse, Decoder::sparse, "j/{1}: dense, i/{0}: compressed, i%{0}: dense, j%{1}: dense", {4, 4}},
    {"dia",    Kind::sparse, Decoder::sparse, "j - i: compressed, j: range"},
    {"delta4", Kind::sparse, Decoder::sparse, "i: dense, j: delta(4)"},
});
// clang-format on

/// The formats that have a name, and the plan of every text that has been parsed.
struct Registry {
  std::mutex mutex;  ///< Guards the other members.
  std::vector<NamedFormat> named{kBuiltIn.begin(), kBuiltIn.end()};
  std::deque<std::string> texts;  ///< Owns the names and expressions of registered formats.
  std::map<std::string, std::shared_ptr<const Plan>, std::less<>> plans;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

Plan sparse_plan(std::string name, Decoder decoder, std::vector<Level> levels) {
  const bool has_mask = std::ranges::count(levels, LevelType::mask, &Level::type) > 0;
  return {.name = std::move(name),
          .kind = Kind::sparse,
          .decoder = decoder,
          .levels = std::move(levels),
          .has_mask = has_mask};
}

Plan plan_of(const NamedFormat& entry, const Arguments& arguments) {
  Plan plan{.name = std::string(entry.name), .kind = entry.kind, .decoder = entry.decoder};
  if (arguments != entry.defaults) {
    plan.name += fmt::format("({})", join(std::span(arguments).first(entry.arity()), ", "));
  }
  switch (entry.kind) {
    case Kind::dense: break;
    case Kind::affine: plan.affine = {entry.bits, arguments[0], entry.has_zero}; break;
    case Kind::palette: plan.palette_bits = entry.bits; break;
    case Kind::sparse:
      return sparse_plan(
          plan.name, entry.decoder,
          parse_levels(fmt::format(fmt::runtime(entry.levels), arguments[0], arguments[1])));
  }
  return plan;
}

/// An expression that spells out a named format gets that format's name and decoder.
Plan plan_expression(std::string_view text) {
  const std::vector<Level> levels = parse_levels(text);
  check_levels(levels);
  Arguments divisors{1, 1};
  for (const Level& level : levels) {
    if (!level.is_diagonal()) divisors[level.index == LevelIndex::i ? 0 : 1] = level.divisor;
  }
  for (const NamedFormat& entry : registry().named) {
    Plan named = plan_of(entry, entry.arity() == divisors.size() ? divisors : entry.defaults);
    if (named.levels == levels) return named;
  }
  return sparse_plan(format_levels(levels), Decoder::sparse, levels);
}

const NamedFormat& find_named(std::string_view name) {
  const std::vector<NamedFormat>& named = registry().named;
  const auto found = std::ranges::find(named, name, &NamedFormat::name);
  if (found != named.end()) return *found;
  std::vector<std::string_view> known;
  for (const NamedFormat& entry : named) known.push_back(entry.name);
  for (const std::string_view number : kNames<NumberFormat>) {
    if (std::ranges::count(known, number) == 0) known.push_back(number);
  }
  refuse("no format has this name; the nearest is '{}'. Give an expression or one of: {}",
         nearest(name, known), join(known, ", "));
}

constexpr std::string_view kGroupSuffix = "-group";
constexpr std::string_view kVectorSuffix = "-vector";
constexpr std::string_view kMaskPrefix = "mask+";

Plan plan_name(std::string_view text);

/// Plans a name such as `lut4-group16` or `lut4-group16-vector2`, which ends in `suffix` and a
/// size.
Plan plan_palette_suffix(std::string_view text, std::string_view suffix) {
  const std::size_t start = text.rfind(suffix);
  Plan plan = plan_name(text.substr(0, start));
  const bool is_group = suffix == kGroupSuffix;
  if (plan.kind != Kind::palette || plan.palette_vector > 1 || (is_group && plan.palette_group > 0))
    refuse("only a palette has groups and vectors, as in lut4-group16 or lut4-group16-vector2");
  const int64_t size = within(fmt::format("the channels of a {}", suffix.substr(1)),
                              [&] { return parse_integer(text.substr(start + suffix.size())); });
  constexpr int64_t kLongestVector = 256;
  if (is_group && (size < 1 || size > kMaxAffineBlock))
    refuse("a group has from 1 to {} channels", kMaxAffineBlock);
  if (!is_group && (size < 2 || size > kLongestVector || plan.palette_group % size != 0))
    refuse("a vector has from 2 to {} channels, and a group is whole vectors", kLongestVector);
  (is_group ? plan.palette_group : plan.palette_vector) = size;
  plan.name += fmt::format("{}{}", suffix, size);
  return plan;
}

Plan plan_masked(std::string_view codes) {
  Plan plan = plan_name(codes);
  if ((plan.kind != Kind::affine && plan.kind != Kind::palette) || plan.has_mask ||
      plan.palette_vector > 1)
    refuse("a mask goes over integers or a scalar palette, as in mask+int8 or mask+lut4");
  plan.name.insert(0, kMaskPrefix);
  plan.has_mask = true;
  return plan;
}

Plan plan_name(std::string_view text) {
  if (text.starts_with(kMaskPrefix)) return plan_masked(text.substr(kMaskPrefix.size()));
  const bool is_named = std::ranges::count(registry().named, text, &NamedFormat::name) > 0;
  for (const std::string_view suffix : {kVectorSuffix, kGroupSuffix}) {
    if (!is_named && text.find(suffix) != std::string_view::npos)
      return plan_palette_suffix(text, suffix);
  }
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

void check_length(std::string_view text) {
  if (text.size() > kLongestExpression)
    refuse("a format has at most {} characters", kLongestExpression);
}

void check_new_name(std::string_view name) {
  check_length(name);
  check_plain_name(name);
  // `--weight-format auto` asks the compiler to choose, so no format can be reached by that name.
  // The same goes for the names of the number formats.
  if (name == "auto" || find_number_format(name) ||
      std::ranges::count(registry().named, name, &NamedFormat::name) > 0) {
    refuse("the name is taken");
  }
}

Plan plan_text(std::string_view text) {
  check_length(text);
  const std::string lower = lower_case(text);
  const bool is_expression =
      trim(lower).starts_with('(') || lower.find_first_of(":>") != std::string::npos;
  return within(fmt::format("format '{}'", printable(text)), [&] {
    return is_expression ? plan_expression(lower) : plan_name(printable(trim(lower)));
  });
}

}  // namespace

WeightFormat::WeightFormat() {
  static const WeightFormat dense = parse(kBuiltIn.front().name);
  plan_ = dense.plan_;
}

WeightFormat WeightFormat::parse(std::string_view text) {
  const std::scoped_lock lock(registry().mutex);
  auto& plans = registry().plans;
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

std::optional<Decoder> WeightFormat::missing_decoder(
    const EnumArray<Decoder, bool>& decoders) const {
  if (!decoders[decoder()]) return decoder();
  if (plan_->masks_codes() && !decoders[Decoder::mask]) return Decoder::mask;
  return std::nullopt;
}

bool WeightFormat::scans_mask() const { return plan_->has_mask; }

int64_t WeightFormat::palette_group() const { return plan_->palette_group; }

const WeightFormat& parse_cached(std::string_view text) {
  // Callers ask about one format for tile after tile, so the last answer spares them the lock.
  thread_local std::string last_text;
  thread_local WeightFormat last_answer;
  if (text != last_text) {
    last_answer = text.empty() ? WeightFormat() : WeightFormat::parse(text);
    last_text = text;
  }
  return last_answer;
}

std::vector<WeightFormat> named_formats() {
  std::unique_lock lock(registry().mutex);
  const std::vector<NamedFormat> named = registry().named;
  lock.unlock();
  std::vector<WeightFormat> formats;
  for (const NamedFormat& entry : named) formats.push_back(WeightFormat::parse(entry.name));
  return formats;
}

void register_format(std::string_view name, std::string_view expression) {
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  within(fmt::format("registering the format '{}'", printable(name)), [&] {
    check_new_name(name);
    check_length(expression);
    const Plan plan = plan_expression(lower_case(expression));
    if (plan.name != format_levels(plan.levels)) {
      refuse("its expression already has the name '{}'", plan.name);
    }
    all.named.push_back({all.texts.emplace_back(name), Kind::sparse, Decoder::sparse,
                         all.texts.emplace_back(plan.name)});
  });
  // An expression that was parsed earlier must parse to the new name from now on.
  all.plans.clear();
}

}  // namespace anesim::isa
