#include "anesim/compiler/frontend/hub/json_file.hpp"

#include <cmath>

#include "anesim/base/limits.hpp"
#include "anesim/base/table.hpp"

namespace anesim::compiler::hub {
namespace {

template <class Fits>
const Json& value_at(const Json& object, const std::string& key, std::string_view kind, Fits fits) {
  if (!is_set(object, key)) refuse("{} is not set", key);
  const Json& value = object.at(key);
  constexpr std::size_t kShown = 40;
  if (!fits(value)) refuse("{} must be {}, and is {}", key, kind, shorten(value.dump(), kShown));
  return value;
}

}  // namespace

Json parse_object(std::string_view text) {
  if (text.size() > kLongestJson) refuse("its JSON passes the limit of {} bytes", kLongestJson);
  const auto check_depth = [](int depth, Json::parse_event_t, const Json&) {
    if (depth > kDeepestJson) refuse("its JSON nests deeper than the limit of {}", kDeepestJson);
    return true;
  };
  try {
    Json json = Json::parse(text, check_depth);
    if (!json.is_object()) refuse("it is not a JSON object");
    return json;
  } catch (const Json::exception& error) {
    // The library's own code for the fault comes first, in brackets.
    const std::string_view what = error.what();
    refuse("it is not valid JSON:{}", what.substr(what.find(']') + 1));
  }
}

bool is_set(const Json& object, const std::string& key) {
  return object.contains(key) && !object.at(key).is_null();
}

int64_t count_at(const Json& object, const std::string& key, int64_t least) {
  const auto fits = [&](const Json& value) {
    const double number = value.is_number() ? value.get<double>() : -1;
    return number == std::floor(number) && number >= static_cast<double>(least) &&
           number <= kLargestAxis;
  };
  return value_at(object, key, fmt::format("a whole number from {} to {}", least, kLargestAxis),
                  fits);
}

double positive_at(const Json& object, const std::string& key) {
  return value_at(object, key, "a number above 0",
                  [](const Json& value) { return value.is_number() && value > 0; });
}

bool flag_at(const Json& object, const std::string& key) {
  return value_at(object, key, "true or false", std::mem_fn(&Json::is_boolean));
}

std::string text_at(const Json& object, const std::string& key) {
  return value_at(object, key, "text", std::mem_fn(&Json::is_string));
}

const Json& list_at(const Json& object, const std::string& key) {
  return value_at(object, key, "a list", std::mem_fn(&Json::is_array));
}

const Json& object_at(const Json& object, const std::string& key) {
  return value_at(object, key, "an object", std::mem_fn(&Json::is_object));
}

}  // namespace anesim::compiler::hub
