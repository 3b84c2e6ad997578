// The manual's reference tables come from the tables in the code. ANESIM_UPDATE_DOCS=1 rewrites
// them.
#include "anesim/base/file.hpp"
#include "anesim/compiler/frontend/onnx/import.hpp"
#include "anesim/compiler/transforms/legalize/envelope.hpp"
#include "anesim/driver/commands/command.hpp"
#include "anesim/driver/option_table.hpp"
#include "anesim/isa/encoding/fields.hpp"
#include "anesim/isa/target/target_file.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/files.hpp"

namespace anesim::test {
namespace {

void expect_generated(const std::string& file, const std::string& name, const std::string& table) {
  const auto path = source_dir() / file;
  std::string text(read_file(path).text());
  const std::string opening = fmt::format("<!-- generated: {} -->\n", name);
  ASSERT_TRUE(contains(text, opening));
  const auto first = text.find(opening) + opening.size();
  const auto length = text.rfind('\n', text.find("<!-- end -->", first)) + 1 - first;
  if (std::getenv("ANESIM_UPDATE_DOCS") != nullptr)
    return write_file(path, text.replace(first, length, table));
  EXPECT_EQ(text.substr(first, length), table) << "run this test with ANESIM_UPDATE_DOCS=1";
}

TEST(Docs, ReferenceTablesAreCurrent) {
  expect_generated("docs/reference/targets.md", "keys", isa::target_reference());
  expect_generated("docs/reference/descriptors.md", "opcodes", isa::opcode_reference());
  expect_generated("docs/reference/descriptors.md", "fields", isa::field_reference());
  expect_generated("docs/reference/operators.md", "operators", compiler::operator_reference());
  expect_generated("docs/reference/operators.md", "envelope",
                   compiler::envelope_reference(isa::load_target("m1")));
  expect_generated("docs/reference/command-line.md", "options", option_reference());
  expect_generated("docs/reference/command-line.md", "commands", commands::command_reference());
}

TEST(Docs, PythonsTypeHintsAreCurrent) {
  expect_generated("python/anesim/_keywords.py", "keywords", python_keyword_hints());
}

}  // namespace
}  // namespace anesim::test
