// The targets that read sparse matrices and profiles.
#include "anesim/compiler/frontend/matrix_market/matrix_file.hpp"
#include "anesim/driver/anesim.hpp"
#include "tests/fuzz/targets.hpp"

namespace anesim::fuzz {

/// A small matrix is multiplied too, in a format that its size picks.
void matrix_market_file(std::string_view bytes) {
  const SparseMatrix matrix = compiler::parse_matrix_market(bytes);
  if (std::max(matrix.rows(), matrix.columns()) > 1024) return;
  constexpr auto kFormats = names("csr", "coo", "dia", "bsr", "delta4", "mask", "csc");
  must([&] {
    return run(Model::from_matrix("A", matrix),
               {.target = "research",
                .random = 1,
                .weight_format = std::string(kFormats[bytes.size() % kFormats.size()])});
  });
}

void profile_file(std::string_view text) {
  const std::string written = format_profile(compiler::parse_profile(text));
  expect(must([&] { return format_profile(compiler::parse_profile(written)); }) == written,
         "a profile does not read back");
}

}  // namespace anesim::fuzz
