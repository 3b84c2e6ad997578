name: m1
engine:
  clock: 1.14GHz
  cores: 16
  channels_per_cycle: 4
  positions_per_cycle: 64
  accumulators: 8
  kernel_memory: 64KiB
  task_overhead: 44
  task_window: 8
planar:
  lanes: 128
sram:
  size: 2MiB
  banks: 64
  bank_width: 16B
  row_alignment: 16B
  partition_margin: 0.9
dram:
  size: 1TiB
  bandwidth: 51GB/s
  latency: 150ns
  burst: 64B
  row_alignment: 64B
dma:
  width: 256B
  reads_take_turns: true
host:
  dispatch:
    user: 25us
    request: 16us
    doorbell: 3us
    firmware: 130us
    completion: 10us
  copy_in_bandwidth: 12GB/s
  copy_out_bandwidth: 5GB/s
  operation_rate: 25GHz
  bandwidth: 30GB/s
  operator_overhead: 2us
envelope:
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
  accumulator: fp32
  mac_ceiling: 32768
  mac_subnormals: false
  nan: false
  slice_hazard: true
