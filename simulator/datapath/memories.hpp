// The contents of DRAM, SRAM and kernel memory, reached only through descriptors' addresses.
#pragma once

#include "anesim/isa/grid.hpp"
#include "anesim/isa/program.hpp"
#include "anesim/simulator/datapath/tile_values.hpp"

namespace anesim::simulator {

/// One step of one task.
struct Step {
  const isa::Task& task;
  const isa::Grid& grid;
  int64_t index;
  isa::Tile tile = grid.tile(index);
};

class Memories {
 public:
  /// Loads the program's constants, and refuses a program that has none to load.
  explicit Memories(const isa::Program& program);

  /// A view of DRAM.
  Tensor view(const isa::Binding& binding) const;

  /// What DMA does: moves the step's tile between the operand's pieces and its slot.
  void transfer(const Step& step, const isa::Operand& operand);

  /// What a copy task does: moves the step's tile from `in0` to `out`, bit for bit.
  void copy(const Step& step);

  /// What a unit sees of an operand, with `padding` where a window leaves it. Integer partial
  /// sums keep their bits.
  void read(const Step& step, isa::Role role, TileValues& values, float padding = 0);

  /// Rounds `values` to the operand's dtype.
  void write(const Step& step, isa::Role role, const TileValues& values);

  /// The tile that `write` or `copy` wrote last. It is valid until the next call.
  Tensor last_written(const Step& step);

 private:
  enum class Direction : std::uint8_t { from_memory, to_memory };

  /// The transit buffer, as an array whose first element is index `origin` of an operand.
  struct Transit {
    isa::Dims origin;
    isa::Dims strides;
    int64_t element;
  };

  Transit prepare(const isa::Box& box, DType dtype);
  void move(Direction direction, const isa::Piece& piece, const isa::Box& box,
            const Transit& transit);
  /// Leaves the tile of an encoded kernel in the transit buffer.
  void decode(const Step& step, const isa::Operand& kernel, const isa::Box& box);
  void move_local(Direction direction, const Step& step, const isa::Operand& operand,
                  const Transit& transit);

  isa::Numerics numerics_;
  EnumArray<isa::Space, Storage> spaces_;
  std::vector<std::byte> transit_;
};

}  // namespace anesim::simulator
