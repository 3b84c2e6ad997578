# Apple M1 (A13 engine family).
# [B] S. H. Bryngelson, "Apple Neural Engine: Architecture, Programming, and Performance",
#     arXiv 2606.22283, CC BY 4.0. A number after it is a chapter.
# [Y] E. Yoon, "Retrospectively Reverse-Engineering Apple's Neural Engine".
name: m1

engine:
  clock: 1.14GHz              # published [B 12]: the operating clock
  cores: 16                   # published [Y]
  channels_per_cycle: 4       # published [B 20]
  positions_per_cycle: 64     # assumed, from the cycle divisor in [B 20]
  accumulators: 8             # published [B 20]
  kernel_memory: 64KiB        # published [Y]
  task_overhead: 44           # published [B 20]
  task_window: 8              # assumed
  int8_rate: 2                # published [B 20]
  zero_skipping: true         # published [B 18]

weights:
  decoders: [lut4, mask]      # published [B 7]
  mask_min_zeros: 0.5         # published [B 7]
  decode_rate: 256            # assumed

planar:
  lanes: 128                  # assumed

sram:
  size: 2MiB                  # published [B 21]
  banks: 64                   # published [B 21]
  bank_width: 16B             # published [B 21]
  row_alignment: 16B          # published [B 21]
  partition_margin: 0.9       # assumed; [B 22] says only that it is below one

dram:
  size: 1TiB                  # assumed: far more than any M1 has, so that large models can be studied
  bandwidth: 51GB/s           # published [B]: the rate of the weight stream
  latency: 150ns              # assumed
  burst: 64B                  # assumed, from the row alignment
  row_alignment: 64B          # published [B 21]

dma:
  width: 256B                 # assumed
  reads_take_turns: true      # published [Y]

host:
  dispatch:                   # published [B 2]
    user: 25us
    request: 16us
    doorbell: 3us
    firmware: 130us
    completion: 10us
  copy_in_bandwidth: 12GB/s   # assumed
  copy_out_bandwidth: 5GB/s   # assumed
  operation_rate: 25GHz       # assumed: one performance core
  bandwidth: 30GB/s           # assumed
  operator_overhead: 2us      # assumed

envelope:                     # published [B 22]
  max_rank: 5
  max_channels: 65536
  max_height: 16384
  max_width: 16384
  max_kernel_height: 29
  max_kernel_width: 13
  max_index_axis: 2048
  validator_rejects: [product_reduction, scatter, gather, resize, reflect_pad, sin_cos]
  codegen_rejects: [conv3d, top_k, dynamic_slice]

numerics:
  accumulator: fp32           # assumed; radix4 is a rule that also fits the probes in [B 3]
  mac_ceiling: 32768          # published [B 3]
  mac_subnormals: false       # published [B 3]
  nan: false                  # published [B 3]
  slice_hazard: true          # published [B 3]
