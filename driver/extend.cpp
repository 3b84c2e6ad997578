#include "anesim/driver/extend.hpp"

#include "anesim/compiler/pipeline.hpp"
#include "anesim/isa/formats/weight_format.hpp"

namespace anesim {

void register_pass(compiler::Pass pass, std::string_view before) {
  within(fmt::format("registering the pass '{}'", printable(pass.name)), [&] {
    check_plain_name(pass.name);
    compiler::insert_pass(std::move(pass), before);
  });
}

void register_array_model(std::string_view name, std::shared_ptr<const isa::ArrayModel> model) {
  within(fmt::format("registering the array '{}'", printable(name)), [&] {
    check_plain_name(name);
    isa::add_array_model(name, std::move(model));
  });
}

void register_arbitration_policy(std::string_view name,
                                 std::unique_ptr<const simulator::ArbitrationPolicy> policy) {
  within(fmt::format("registering the policy '{}'", printable(name)), [&] {
    check_plain_name(name);
    simulator::add_arbitration_policy(name, std::move(policy));
  });
}

void register_weight_format(std::string_view name, std::string_view expression) {
  isa::register_format(name, expression);
}

}  // namespace anesim
