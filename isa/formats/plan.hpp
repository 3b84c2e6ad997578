// What the codecs know of a format once it has been parsed and validated.
#pragma once

#include "anesim/isa/formats/level.hpp"
#include "anesim/isa/formats/weight_format.hpp"

namespace anesim::isa {

struct WeightFormat::Plan {
  std::string name;
  Kind kind = Kind::dense;
  Decoder decoder = Decoder::sparse;
  AffineCodes affine;         ///< For `affine`.
  int palette_bits = 0;       ///< For `palette`.
  std::vector<Level> levels;  ///< For `sparse`, outermost first.
  bool has_mask = false;      ///< Whether a level is a mask, or a mask picks the codes.
  int64_t palette_group = 0;  ///< For `palette`.
  int64_t palette_vector = 1;

  PaletteCodes palette() const { return {palette_bits, palette_group, palette_vector}; }
  bool masks_codes() const { return has_mask && kind != Kind::sparse; }
};

}  // namespace anesim::isa
