program version=2 model="conv.onnx" model_hash="eb6ea0a6426fde99" macs=4718592 weight_bytes=37184 compulsory_bytes=104768 dram_size=307520
  target key="name" value="m1"
  target key="engine.clock" value="1.27GHz"
  target key="engine.cores" value="16"
  target key="engine.channels_per_cycle" value="4"
  target key="engine.positions_per_cycle" value="64"
  target key="engine.accumulators" value="8"
  target key="engine.kernel_memory" value="4KiB"
  target key="engine.task_overhead" value="44"
  target key="engine.task_window" value="8"
  target key="weights.decoders" value="[lut4, mask]"
  target key="planar.lanes" value="128"
  target key="sram.size" value="32KiB"
  target key="sram.banks" value="64"
  target key="sram.bank_width" value="16B"
  target key="sram.row_alignment" value="16B"
  target key="sram.partition_margin" value="0.9"
  target key="dram.size" value="1TiB"
  target key="dram.bandwidth" value="51GB/s"
  target key="dram.latency" value="150ns"
  target key="dram.burst" value="64B"
  target key="dram.row_alignment" value="64B"
  target key="dma.width" value="256B"
  target key="dma.reads_take_turns" value="true"
  target key="host.dispatch.user" value="25us"
  target key="host.dispatch.request" value="16us"
  target key="host.dispatch.doorbell" value="3us"
  target key="host.dispatch.firmware" value="109us"
  target key="host.dispatch.completion" value="10us"
  target key="host.copy_in_bandwidth" value="16.8GB/s"
  target key="host.copy_out_bandwidth" value="4.89GB/s"
  target key="host.operation_rate" value="25GHz"
  target key="host.bandwidth" value="30GB/s"
  target key="host.operator_overhead" value="2us"
  target key="envelope.max_rank" value="5"
  target key="envelope.max_channels" value="65536"
  target key="envelope.max_height" value="16384"
  target key="envelope.max_width" value="16384"
  target key="envelope.max_kernel_height" value="29"
  target key="envelope.max_kernel_width" value="13"
  target key="envelope.max_index_axis" value="2048"
  target key="envelope.validator_rejects" value="[product_reduction, scatter, gather, resize, reflect_pad, sin_cos]"
  target key="envelope.codegen_rejects" value="[conv3d, top_k, dynamic_slice]"
  target key="numerics.accumulator" value="fp32"
  target key="numerics.mac_ceiling" value="32768"
  target key="numerics.mac_subnormals" value="false"
  target key="numerics.nan" value="false"
  target key="numerics.slice_hazard" value="true"
  input name="x" declared=f32 stored=f16 address=0x40 shape=1,512,8,8 strides=131072,256,32,1 keeper=caller
  output name="y" declared=f32 stored=f16 address=0x40040 shape=1,16,8,8 strides=4096,256,32,1 keeper=caller
  constant name="b" size=64
  constant name="w" address=0x42040 size=37120
  table x=-18.4375,-9.21875,-5.9704604,-4.7817507,-4.031491,-3.4763262,-3.0303452,-2.6528082,-2.3208654,-2.0200408,-1.74006,-1.4726952,-1.2101935,-0.9433702,-0.6573236,-0.31087038,0.29719672,0.62763184,0.8990917,1.1507146,1.3963434,1.6441398,1.9005959,2.172128,2.466179,2.7925284,3.1652684,3.6068556,4.1574187,4.901568,6.077383,9.21875,18.4375 y=0,0,0.0020531968,0.007816577,0.016942842,0.029497663,0.0455778,0.065320164,0.08891352,0.11661865,0.14880908,0.18603691,0.2291702,0.2797229,0.34084135,0.4222824,0.57429916,0.6523896,0.71119785,0.760076,0.80203736,0.83853173,0.87039316,0.8981526,0.9221706,0.94270474,0.95994,0.9740137,0.9850267,0.99305314,0.9981427,1,1
  task op=conv extent=1,1,16,8,8 tile=1,1,16,8,8 depth=512 depth_tile=64 order=channels_outer
    window kernel=3,3 pad=1,1
    epilogue
      post mode=table
    operand role=in0 dtype=f16 shape=1,1,512,8,8 slots=2 slot_stride=8192
      staging space=sram address=0x2800 extent=1,1,64,8,8 stride=0,0,128,16,2
      piece space=dram address=0x40 extent=1,1,512,8,8 stride=0,0,512,64,2
    operand role=kernel dtype=f16 shape=1,16,512,3,3 slots=2 slot_stride=2048 format="lut4"
      staging space=kernel extent=1,16,64,3,3 stride=1152,4096,18,6,2
      chunk address=0x42040 size=4640 weights=9216 values=9216
      chunk address=0x43260 size=4640 weights=9216 values=9216
      chunk address=0x44480 size=4640 weights=9216 values=9216
      chunk address=0x456a0 size=4640 weights=9216 values=9216
      chunk address=0x468c0 size=4640 weights=9216 values=9216
      chunk address=0x47ae0 size=4640 weights=9216 values=9216
      chunk address=0x48d00 size=4640 weights=9216 values=9216
      chunk address=0x49f20 size=4640 weights=9216 values=9216
    operand role=offset dtype=f32 shape=1,1,16,1,1 slots=2 slot_stride=2048
      staging space=kernel address=0x480 extent=1,1,16,1,1 stride=0,4,4096,4,4
      piece space=dram extent=1,1,16,1,1 stride=0,0,4,0,0
    operand role=out dtype=f16 shape=1,1,16,8,8 slots=1 slot_stride=2048
      staging space=sram address=0x6800 extent=1,1,16,8,8 stride=0,0,128,16,2
      piece space=dram address=0x40040 extent=1,1,16,8,8 stride=0,0,512,64,2
    operand role=partial dtype=f32 shape=1,1,16,8,8 slots=1 slot_stride=4096
      staging space=sram address=0x7000 extent=1,1,16,8,8 stride=0,0,256,32,4
  layer name="c" op="conv" unit=mac shape=1,16,8,8 slots="remap, gain-offset, sigmoid" macs=4718592 weight_bytes=37184 weight_format="lut4"
    node name="c"
    node name="y"
  allocation name="c" placement=staging space=sram address=0x2800 size=22528
  allocation name="x" placement=streamed space=dram address=0x40 size=262144 last_task=1
  allocation name="y" placement=streamed space=dram address=0x40040 size=8192 last_task=1
