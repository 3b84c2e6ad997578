// Cascades: layers that run band by band, so that the tensors between them never exist whole.
// Such a tensor is chained where both layers share a unit and their tiles match, and is in a ring
// buffer where the consumer needs a halo or runs beside the producer.
#pragma once

#include "anesim/compiler/schedule/staging.hpp"

namespace anesim::compiler {

/// Rows from `first` up to `last`.
struct RowRange {
  int64_t first = 0;
  int64_t last = 0;

  int64_t count() const { return last - first; }
};

/// What each layer of a cascade computes in each turn.
class Bands {
 public:
  Bands(const Network& network, const Step& step);

  int64_t turns() const { return std::ssize(rows_); }
  RowRange rows(int64_t turn, std::size_t member) const { return rows_[turn][member]; }
  int64_t most_rows(std::size_t member) const;

  /// How the output of a member other than the last reaches its consumers.
  BufferPlan link(std::size_t member) const;

 private:
  /// The input rows that the member's `rows` reach through `port`.
  RowRange needed(std::size_t member, const Port& port, RowRange rows) const;

  template <class Visit>
  void for_each_consumer(std::size_t member, Visit visit) const;

  const Layer& layer(std::size_t member) const { return network_.layers[step_.layers[member]]; }

  const Network& network_;
  const Step& step_;
  std::vector<std::vector<RowRange>> rows_;
};

/// Narrows a placed task to one tile of `rows`. Its coefficients have one slot, which they keep.
Footprint apply_band(isa::Task& task, RowRange rows, const isa::Target& target);

/// The buffer that a member other than the last hands on, and the SRAM that it takes.
int link_buffer(const Network& network, int layer);
Bytes link_size(const Network& network, int buffer, const BufferPlan& plan);

/// Joins neighbouring steps wherever the tensor between them is streamed in `trial`, fits the
/// working set, and costs more in traffic than banding costs in time.
void form_cascades(const Network& network, const std::vector<BufferPlan>& trial, Schedule& schedule,
                   Remarks& remarks);

/// Puts a cascade's links at the start of its workspace, and leaves the rest for staging.
void place_links(const Network& network, Schedule& schedule, Step& step);

}  // namespace anesim::compiler
