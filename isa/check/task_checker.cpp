// Checks that one task makes sense by itself: its sizes are within the target's envelope, it has
// the operands and dtypes that its opcode takes, and every address lies inside its memory.
#include "anesim/isa/check/checker.hpp"
#include "anesim/isa/check/sparse_checker.hpp"
#include "anesim/isa/descriptor/grid.hpp"
#include "anesim/isa/descriptor/region.hpp"
#include "anesim/isa/units/unit_model.hpp"

namespace anesim::isa {
namespace {

constexpr int64_t kMaxVolume = int64_t{1} << 48;

bool is_gain_or_offset(Role role) { return role == Role::gain || role == Role::offset; }

void check_volume(const Dims& extent, int64_t times = 1) {
  if (checked_mul(element_count(extent), times) > kMaxVolume) {
    refuse("{} has more than 2^48 elements", format_shape(extent));
  }
}

/// This keeps the count of a task's tiles within 64 bits too.
void check_work(const Task& task) {
  check_volume(task.region.extent);
  if (checked_mul(checked_mul(volume(task.region.extent), task.depth), task.window.taps()) >
      int64_t{1} << 60) {
    refuse("it has more than 2^60 operations");
  }
}

void check_dimensions(const Task& task, const Target& target) {
  const Target::Envelope& envelope = target.envelope;
  check_work(task);
  for (int axis = 0; axis < kAxes; ++axis) {
    if (task.tile[axis] > task.region.extent[axis]) refuse("its tile is larger than its region");
  }
  if (task.depth_tile > task.depth) refuse("its depth_tile is larger than its depth");
  if (task.tile[kH] > envelope.max_height || task.tile[kW] > envelope.max_width) {
    refuse("its tile is outside envelope.max_height or envelope.max_width");
  }

  for (const Loop loop : all_of<Loop>()) {
    if (std::ranges::count(task.outer_loops, loop) > 1)
      refuse("it lists the loop over {} twice", name_of(loop));
  }

  const Form form = task.form();
  if (!task.has_depth() && task.depth != 1) refuse("{} has no depth", name_of(task.op));
  if (!task.has_window() && task.window != Window{}) refuse("{} has no window", name_of(task.op));
  if (form == Form::reduce && task.region.extent[kC] != 1)
    refuse("a reduction has one output channel");
  if (task.indexes_depth()) {
    if (task.depth_tile != task.depth) refuse("{} cannot tile its depth", name_of(task.op));
    if (task.depth > envelope.max_index_axis)
      refuse("its depth is outside envelope.max_index_axis");
  }
  if (task.needs_whole_rows() && task.tile[kC] != task.region.extent[kC]) {
    refuse("{} needs whole rows in a tile, or their statistics as operands", name_of(task.op));
  }
  if (form == Form::conv) {
    if (task.window.kernel[0] > envelope.max_kernel_height ||
        task.window.kernel[1] > envelope.max_kernel_width) {
      refuse("its kernel is outside envelope.max_kernel_height or envelope.max_kernel_width");
    }
  }
  if (std::max(task.tile[kC], task.depth_tile) > unit_model(task, target).max_tile_channels(target))
    refuse("its tile is outside envelope.max_channels");
}

void check_roles(const Task& task) {
  EnumArray<Role, bool> needed;
  const OpcodeInfo& opcode = info(task.op);
  const int inputs = task.find(Role::in1) != nullptr ? opcode.max_inputs : opcode.min_inputs;
  for (int i = 0; i < inputs; ++i) needed[kInputRoles.at(i)] = true;
  needed[Role::kernel] = task.has_weights();
  needed[Role::partial] = task.depth_tile < task.depth;
  needed[Role::out] = true;

  for (const Role role : all_of<Role>()) {
    const auto count = std::ranges::count(task.operands, role, &Operand::role);
    // An array may also keep sums in memory between its passes over one tile.
    const bool optional = (is_gain_or_offset(role) && task.operation() != Opcode::copy) ||
                          (role == Role::partial && task.form() == Form::conv);
    if (count > (needed[role] || optional ? 1 : 0))
      refuse("it has one {} operand too many", name_of(role));
    if (needed[role] && count == 0) refuse("it has no {} operand", name_of(role));
  }
  if (task.operation() == Opcode::copy &&
      (task.epilogue != Epilogue{} || task.find(Role::in0)->dtype != task.find(Role::out)->dtype)) {
    refuse("a copy has no epilogue and keeps its dtype");
  }
}

void check_piece(const Program& program, const Piece& piece, int64_t element, bool written) {
  check_volume(piece.box.extent);
  // Bounding the reach first keeps all later address arithmetic within 64 bits.
  int64_t reach = 0;
  for (int axis = 0; axis < kAxes; ++axis) {
    const int64_t stride = std::abs(piece.stride[axis]) + std::abs(piece.wrap.jump[axis]);
    reach = checked_add(reach, checked_mul(piece.box.extent[axis] - 1, stride));
  }
  if (reach > int64_t{1} << 60) refuse("its strides reach beyond any memory");

  const Bytes capacity = program.capacity(piece.space);
  for_each_block(piece, piece.box, [&](const Block& block) {
    const Region region(block, element);
    if (region.start() < Address(0) || region.end() > Address(0) + capacity) {
      refuse("addresses {:#x} to {:#x} are out of range: {} has {:#x} bytes", region.start().value,
             region.end().value, name_of(piece.space), capacity.count);
    }
    if (!region.is_nested()) refuse("its strides interleave: each must clear all smaller ones");
  });
  if (written && piece.wrap == Wrap{}) {
    for (int axis = 0; axis < kAxes; ++axis) {
      if (piece.box.extent[axis] > 1 && piece.stride[axis] == 0)
        refuse("it is written through a stride of 0");
    }
  }
}

void check_partial_sums(const Task& task, const Operand& sums) {
  const int64_t distance = Grid(task).sum_distance();
  if (distance == 1) {
    if (sums.moved())
      refuse("partial sums have no pieces, unless the depth loop is outside another");
    return;
  }
  if (sums.pieces.size() != 1 || sums.pieces[0].space != Space::dram ||
      intersect(sums.pieces[0].box, task.region) != task.region)
    refuse(
        "its depth loop is outside another, so it needs one piece in DRAM to spill all its sums "
        "to");
  // With more buffers, sums could be loaded again before they had been stored.
  if (sums.slots > distance) refuse("it may have at most {} slots", distance);
}

void check_staging(const Program& program, const Task& task, const Operand& operand) {
  const Space space = unit_model(task, program.target).staging_space(operand.role, program.target);
  const bool in_weight_memory = space == Space::kernel;
  if ((in_weight_memory || operand.role == Role::partial) && !operand.staged())
    refuse("it needs a staging slot");
  if (!operand.staged()) return;

  if (operand.staging.space != space) refuse("its staging must be in {} memory", name_of(space));
  if (const Box tile{{}, slot_shape(task, operand)}; operand.staging.box != tile) {
    refuse("its staging must have origin 0 and the tile's extent, {}", join(tile.extent, ","));
  }
  if (operand.first_slot >= operand.slots) refuse("its first_slot is not one of its slots");
  if (operand.role == Role::partial) check_partial_sums(task, operand);
  if (operand.role != Role::partial && !operand.moved()) {
    // An earlier task has left these weights in their buffer.
    const Grid grid(task);
    if (!task.is_weights(operand.role) || grid.period(operand.role) != grid.steps()) {
      refuse("only coefficients that form one tile can do without pieces");
    }
  }
  Piece buffer = operand.staging;
  for (int64_t i = 0; i < operand.slots;
       ++i, buffer.address = buffer.address + operand.slot_stride) {
    check_piece(program, buffer, size_of(operand.dtype), true);
  }
}

/// The pieces must hold each element of `box` exactly once. A staged output is exempt, since its
/// DMA may drop an element or store it in several places. Runs have their own check.
void check_coverage(const Operand& operand, const Box& box) {
  if (operand.staged() && (operand.written() || operand.pieces.empty() || !operand.runs.empty()))
    return;
  int64_t held = 0;
  for (auto piece = operand.pieces.begin(); piece != operand.pieces.end(); ++piece) {
    held += volume(intersect(piece->box, box).extent);
    if (std::any_of(operand.pieces.begin(), piece,
                    [&](auto& p) { return !intersect(p.box, piece->box).empty(); })) {
      refuse("two of its pieces hold the same element");
    }
  }
  if (held != volume(box.extent))
    refuse("its pieces hold {} of the {} elements in use", held, volume(box.extent));
}

bool takes_dtype(const Task& task, Role role, DType dtype) {
  if (is_gain_or_offset(role)) return is_float(dtype) && dtype != DType::f64;
  if (role == Role::partial) return dtype == (task.sums_integers() ? DType::i32 : DType::f32);
  if (is_8_bit(dtype)) return true;
  if (role == Role::in0 && task.sums_integers()) return false;
  if (role == Role::out && task.epilogue.requantise.scale != 0) return false;
  // The MAC cores do not multiply fp32 values, because their products would have to be rounded.
  return (is_float(dtype) && size_of(dtype) <= 2) ||
         (dtype == DType::f32 && (task.form() != Form::conv || role == Role::out));
}

void check_chunks(const Program& program, const Task& task, const Operand& operand) {
  if (operand.role != Role::kernel || !operand.pieces.empty())
    refuse("only a kernel has chunks, in place of pieces");
  if (!operand.staged()) refuse("chunks need a staging slot to be decoded into");
  const WeightFormat format = WeightFormat::parse(operand.format);
  if (format.kind() == WeightFormat::Kind::dense) refuse("a dense kernel has pieces, not chunks");
  if (const auto missing = format.missing_decoder(program.target.weights.decoders))
    refuse("weights.decoders has no {} to decode {}", name_of(*missing), format.name());
  if (task.form() == Form::conv && operand.dtype != DType::f16 &&
      (operand.dtype != DType::i8 || !format.is_lossless()))
    refuse("{} does not decode to {}", format.name(), name_of(operand.dtype));

  const int64_t count = kernel_tile_count(task);
  if (std::ssize(operand.chunks) != count)
    refuse("it has {} chunks for {} tiles", operand.chunks.size(), count);
  for (const Tile& tile : kernel_tiles(task)) {
    const Chunk& chunk = chunk_of(task, operand, tile);
    const int64_t weights = task.form() == Form::sparse
                                ? tile.out.extent[kC] * tile.depth_extent
                                : volume(stored_box(task, operand, tile).extent);
    if (chunk.weights != weights)
      refuse("the chunk at {:#x} has {} weights, and its tile {}", chunk.address.value,
             chunk.weights, weights);
    if (chunk.address + chunk.size > Address(0) + program.dram_size)
      refuse("the chunk at {:#x} is out of range: dram has {:#x} bytes", chunk.address.value,
             program.dram_size.count);
  }
}

void check_whole_blocks(const Task& task, int64_t axis) {
  const bool is_cut = task.tile[axis] < task.region.extent[axis];
  if (task.region.origin[axis] % kBlockLength != 0 ||
      (is_cut && task.tile[axis] % kBlockLength != 0))
    refuse("its tile cuts through a block of {} values along axis {}", kBlockLength, axis);
}

void check_blocks(const Task& task, const Operand& operand) {
  const auto& [format, axis] = operand.blocks;
  if (!operand.blocks.present()) refuse("{} has no blocks", name_of(format));
  if (operand.dtype != DType::u8 || operand.reading != Affine{} || task.sums_integers())
    refuse("blocks are u8, and are not read as quantised integers");
  if (operand.shape[axis] % packed_length(format, 1) != 0)
    refuse("its shape must hold whole blocks");
  if (operand.role == Role::out) {
    if (task.operation() == Opcode::copy || task.epilogue.requantise.scale != 0)
      refuse("a copy or a task that requantises cannot write blocks");
    return check_whole_blocks(task, axis);
  }
  if (task.form() == Form::conv && operand.role == Role::kernel && axis == 1)
    return check_whole_blocks(task, kC);
  const bool moves_them =
      task.operation() == Opcode::identity && operand.blocks == task.find(Role::out)->blocks;
  if (!moves_them && (task.form() != Form::conv || axis != kC || operand.role == Role::partial))
    refuse(
        "only a convolution reads blocks, along its depth or the output channels of its weights");
}

/// Every expert's weights must lie in DRAM, whichever of them a row chooses.
void check_routing(const Program& program, const Task& task) {
  const auto& [experts, stride, route, rows_per_choice] = task.routing;
  if (task.form() != Form::conv || task.window != Window{} || task.tile[kG] != 1 ||
      task.region.origin[kG] != 0 || task.region.extent[kG] > experts)
    refuse("a routed task is a matrix product of at most its experts, with one group in a tile");
  if (route >= std::ssize(program.routes) || !is_integer(program.routes[route].declared) ||
      element_count(program.routes[route].shape) == 0)
    refuse("there is no route {} of integers", route);
  const Operand& weights = *task.find(Role::kernel);
  if (!weights.moved() || stride.count % size_of(weights.dtype) != 0)
    refuse("its weights must be loaded, and its stride must be whole elements");
  const auto check_range = [&](Address start, Address end, int64_t group) {
    if (start.value < checked_mul(group, task.routing.stride.count) ||
        checked_add(end.value, checked_mul(task.routing.experts - 1 - group,
                                           task.routing.stride.count)) > program.dram_size.count)
      refuse("the weights of its {} experts are out of range", task.routing.experts);
  };
  for (const Tile& tile : weights.chunks.empty() ? std::vector<Tile>{} : kernel_tiles(task)) {
    const Chunk& chunk = chunk_of(task, weights, tile);
    check_range(chunk.address, chunk.address + chunk.size, tile.out.origin[kG]);
  }
  // A piece that does not wrap has its ends in its first group and its last.
  for (const Piece& piece : weights.pieces) {
    if (piece.space != Space::dram || piece.wrap != Wrap{})
      refuse("its weights must lie plainly in DRAM");
    for (const int64_t group :
         {piece.box.origin[0], piece.box.origin[0] + piece.box.extent[0] - 1}) {
      Box box = piece.box;
      box.origin[0] = group;
      box.extent[0] = 1;
      for_each_block(piece, box, [&](const Block& block) {
        const Region region(block, size_of(weights.dtype));
        check_range(region.start(), region.end(), group);
      });
    }
  }
}

void check_zeros(const Task& task) {
  const auto is_share = [](float zeros) { return zeros >= 0 && zeros <= 1; };
  if (!std::ranges::all_of(task.zeros.positions, is_share) ||
      !std::ranges::all_of(task.zeros.terms, is_share) ||
      !std::ranges::all_of(task.operands, is_share, &Operand::zeros))
    refuse("a share of zeros is outside 0 to 1");
}

void check_operand(const Program& program, const Task& task, const Operand& operand) {
  check_volume(operand.shape);
  if (!takes_dtype(task, operand.role, operand.dtype))
    refuse("it cannot be {}", name_of(operand.dtype));
  if (operand.blocks != Blocks{}) check_blocks(task, operand);
  if (operand.reading != Affine{} &&
      (!is_8_bit(operand.dtype) || operand.written() || task.operation() == Opcode::copy))
    refuse("only an 8-bit input of a computing task has a reading");
  if (task.form() == Form::conv && operand.reading.scale != 1 &&
      (operand.role != Role::kernel || task.sums_integers()))
    refuse("a convolution's scales belong in its gain");

  const Box padded = padded_box(task, operand, whole(task));
  const Box box = stored_box(task, operand, whole(task));
  const bool windowed = operand.role == Role::in0 && task.has_window();
  for (int axis = 0; axis < (windowed ? kH : kAxes); ++axis) {
    if (padded.extent[axis] != box.extent[axis])
      refuse("its shape {} is too small for the region", format_shape(operand.shape));
  }
  check_volume(padded.extent);
  if (task.form() == Form::conv && is_gain_or_offset(operand.role) &&
      operand.shape[kN] * operand.shape[kH] * operand.shape[kW] != 1) {
    refuse("a convolution's gain and offset vary by group and channel only");
  }

  check_staging(program, task, operand);
  for (const Piece& piece : operand.pieces) {
    const bool to_weight_memory = operand.staged() && operand.staging.space == Space::kernel;
    if (piece.space == Space::kernel || piece.space == Space::accumulator)
      refuse("only staging can be in {} memory", name_of(piece.space));
    if (to_weight_memory && piece.space != Space::dram)
      refuse("kernel memory is filled from DRAM only");
    if (!operand.staged() && piece.space != Space::sram)
      refuse("an operand in DRAM needs a staging slot");
    check_piece(program, piece, size_of(operand.dtype), operand.written());
  }
  check_coverage(operand, box);
  if (!operand.chunks.empty()) check_chunks(program, task, operand);
}

}  // namespace

void check_task(const Program& program, const Task& task) {
  if (task.layer >= std::ssize(program.layers)) refuse("there is no layer {}", task.layer);
  if (task.op == Opcode::host) {
    if (task.call >= std::ssize(program.calls)) refuse("there is no host call {}", task.call);
    if (!task.operands.empty() || !task.waits.empty())
      refuse("a host task has no operands or waits");
    // It runs no tiles, but they are still counted when another task waits for it.
    check_work(task);
    return;
  }
  check_roles(task);
  check_dimensions(task, program.target);
  check_sparse_parts(program, task);
  check_zeros(task);
  if (task.form() != Form::conv && task.products != Products{})
    refuse("{} has no products", name_of(task.op));
  if (!(task.products.density >= 0 && task.products.density <= 1))
    refuse("its density is outside 0 to 1");
  const int64_t multiple = unit_model(task, program.target).depth_multiple(task, program.target);
  if (task.depth_tile < task.depth && task.depth_tile % multiple != 0) {
    refuse("its depth_tile cuts through {}; use a multiple of {}",
           multiple == kBlockLength ? "a block of its number format"
                                    : "a group of the radix4 accumulator",
           multiple);
  }
  for (const Activation& activation : {task.function, task.epilogue.pre, task.epilogue.post}) {
    if (activation.uses_table() && activation.table >= std::ssize(program.tables)) {
      refuse("there is no table {}", activation.table);
    }
  }
  for (const Operand& operand : task.operands) {
    within(name_of(operand.role), [&] { check_operand(program, task, operand); });
  }
  if (task.is_routed()) check_routing(program, task);
}

}  // namespace anesim::isa
