// A fixture that runs the command line in a scratch folder.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/expect.hpp"
#include "tests/support/files.hpp"

namespace anesim::test {

class Cli : public testing::Test, public Scratch {
 protected:
  std::string succeed(const std::string& arguments) const {
    const Outcome outcome = anesim(arguments);
    EXPECT_EQ(outcome.status, 0) << arguments << ": " << outcome.err;
    return outcome.out;
  }

  nlohmann::json result(const std::string& arguments) const {
    return nlohmann::json::parse(succeed("run " + arguments + " --json -"));
  }

  std::string fail(const std::string& arguments) const {
    const Outcome outcome = anesim(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_EQ(outcome.out, "");
    return outcome.err;
  }
};

}  // namespace anesim::test
