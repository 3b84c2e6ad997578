name: m4
engine:
  clock: 2.28GHz
  cores: 16
  channels_per_cycle: 4
  positions_per_cycle: 64
  accumulators: 8
  kernel_memory: 64KiB
  task_overhead: 44
  task_window: 8
  int8_rate: 2
  zero_skipping: true
  max_fold: 4
  row_granule: 8
  winograd_speedup: 1.17
  winograd_min_channels: 16
  weight_stationary: true
weights:
  decoders: [int8, blockwise, lut4, mask]
  mask_min_zeros: 0.5
  decode_rate: 256
  scan_rate: 64
planar:
  lanes: 128
  softmax_rate: 3.13
  norm_row_cycles: 1140
sram:
  size: 2MiB
  banks: 64
  bank_width: 16B
  row_alignment: 16B
  partition_margin: 0.9
dram:
  size: 1TiB
  bandwidth: 90GB/s
  latency: 150ns
  burst: 64B
  tile_efficiency: 0.689
  run_overhead: 0
  row_alignment: 64B
  arbitration: fair
dma:
  width: 256B
  reads_take_turns: true
host:
  dispatch:
    user: 25us
    request: 16us
    doorbell: 3us
    firmware: 16.6us
    completion: 10us
  copy_in_bandwidth: 11.7GB/s
  copy_out_bandwidth: 6.72GB/s
  copy_row_overhead: 18.2ns
  operation_rate: 25GHz
  bandwidth: 30GB/s
  operator_overhead: 2us
envelope:
  max_rank: 5
  max_channels: 65536
  max_height: 65536
  max_width: 65536
  max_kernel_height: 29
  max_kernel_width: 13
  max_index_axis: 2048
  validator_rejects: [product_reduction, scatter]
  codegen_rejects: [conv3d, top_k, dynamic_slice]
numerics:
  accumulator: fp32
  mac_ceiling: 32768
  mac_subnormals: false
  nan: false
  slice_hazard: false
energy:
  mac_pj: 1.17
  int8_share: 0.3
  planar_pj: 0.5
  decode_pj: 0.2
  sram_pj: 1
  dram_pj: 40
  static_mw_per_mm2: 272
area:
  mac_um2: 500
  lane_um2: 2000
  memory_mm2_per_mib: 0.4
  core_mm2: 0.05
  fixed_mm2: 0.8
