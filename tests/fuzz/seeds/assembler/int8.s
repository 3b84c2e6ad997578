program version=2 model="ring.onnx" model_hash="fc86ca7e7e26e608" macs=5907456 weight_bytes=4768 compulsory_bytes=48544 dram_size=49856
  target key="name" value="m4"
  target key="engine.clock" value="2.28GHz"
  target key="engine.cores" value="16"
  target key="engine.channels_per_cycle" value="4"
  target key="engine.positions_per_cycle" value="64"
  target key="engine.accumulators" value="8"
  target key="engine.kernel_memory" value="64KiB"
  target key="engine.task_overhead" value="44"
  target key="engine.task_window" value="8"
  target key="weights.decoders" value="[int8, blockwise, lut4, mask]"
  target key="planar.lanes" value="128"
  target key="sram.size" value="2MiB"
  target key="sram.banks" value="64"
  target key="sram.bank_width" value="16B"
  target key="sram.row_alignment" value="16B"
  target key="sram.partition_margin" value="0.9"
  target key="dram.size" value="1TiB"
  target key="dram.bandwidth" value="90GB/s"
  target key="dram.latency" value="150ns"
  target key="dram.burst" value="64B"
  target key="dram.row_alignment" value="64B"
  target key="dma.width" value="256B"
  target key="dma.reads_take_turns" value="true"
  target key="host.dispatch.user" value="25us"
  target key="host.dispatch.request" value="16us"
  target key="host.dispatch.doorbell" value="3us"
  target key="host.dispatch.firmware" value="16.6us"
  target key="host.dispatch.completion" value="10us"
  target key="host.copy_in_bandwidth" value="11.7GB/s"
  target key="host.copy_out_bandwidth" value="6.72GB/s"
  target key="host.operation_rate" value="25GHz"
  target key="host.bandwidth" value="30GB/s"
  target key="host.operator_overhead" value="2us"
  target key="envelope.max_rank" value="5"
  target key="envelope.max_channels" value="65536"
  target key="envelope.max_height" value="65536"
  target key="envelope.max_width" value="65536"
  target key="envelope.max_kernel_height" value="29"
  target key="envelope.max_kernel_width" value="13"
  target key="envelope.max_index_axis" value="2048"
  target key="envelope.validator_rejects" value="[product_reduction, scatter]"
  target key="envelope.codegen_rejects" value="[conv3d, top_k, dynamic_slice]"
  target key="numerics.accumulator" value="fp32"
  target key="numerics.mac_ceiling" value="32768"
  target key="numerics.mac_subnormals" value="false"
  target key="numerics.nan" value="false"
  target key="numerics.slice_hazard" value="false"
  input name="x" declared=f32 stored=f16 address=0x12c0 shape=1,8,24,64 strides=12288,1536,64,1 keeper=caller
  output name="y" declared=f32 stored=f16 address=0x72c0 shape=1,8,20,60 strides=10240,1280,64,1 keeper=caller
  constant name="w" size=2304
  constant name="w" address=0x900 size=128
  constant name="v" address=0x980 size=2304
  constant name="v" address=0x1280 size=32
  task op=identity extent=1,1,8,24,64 tile=1,1,8,24,64 order=channels_outer
    epilogue
      requantise scale=2
    operand role=in0 dtype=f16 shape=1,1,8,24,64 slots=1 slot_stride=24576
      staging space=sram address=0x1fa000 extent=1,1,8,24,64 stride=0,0,3072,128,2
      piece space=dram address=0x12c0 extent=1,1,8,24,64 stride=0,0,3072,128,2
    operand role=out dtype=i8 shape=1,1,8,24,64
      piece space=sram address=0xb000 extent=1,1,8,24,64 stride=0,0,1536,64,1
  task layer=1 op=conv extent=1,1,32,22,62 tile=1,1,32,8,31 depth=8 depth_tile=8 order=channels_outer
    window kernel=3,3
    epilogue
      requantise scale=3
    operand role=in0 dtype=i8 shape=1,1,8,24,64
      piece space=sram address=0xb000 extent=1,1,8,24,64 stride=0,0,1536,64,1
    operand role=kernel dtype=i8 shape=1,32,8,3,3 slots=2 slot_stride=32768
      staging space=kernel extent=1,32,8,3,3 stride=72,65536,9,3,1
        wrap period=0,16,0,0,0 jump=0,72,0,0,0
      piece space=dram extent=1,32,8,3,3 stride=0,72,9,3,1
    operand role=gain dtype=f32 shape=1,1,32,1,1 slots=2 slot_stride=32768
      staging space=kernel address=0x90 extent=1,1,32,1,1 stride=0,4,65536,4,4
        wrap period=0,0,16,0,0 jump=0,0,4,0,0
      piece space=dram address=0x900 extent=1,1,32,1,1 stride=0,0,4,0,0
    operand role=out dtype=i8 shape=1,1,32,22,62
      piece space=sram extent=1,1,32,22,62 stride=0,0,1408,64,1
    wait stage=work after_stage=work
    products arithmetic=int8
  task layer=2 op=conv extent=1,1,8,20,60 tile=1,1,8,4,60 depth=32 depth_tile=32 order=channels_outer
    window kernel=3,3
    epilogue
      requantise scale=4
    operand role=in0 dtype=i8 shape=1,1,32,22,62
      piece space=sram extent=1,1,32,22,62 stride=0,0,1408,64,1
    operand role=kernel dtype=i8 shape=1,8,32,3,3 slots=2 first_slot=1 slot_stride=32768
      staging space=kernel extent=1,8,32,3,3 stride=288,65536,9,3,1
      piece space=dram address=0x980 extent=1,8,32,3,3 stride=0,288,9,3,1
    operand role=gain dtype=f32 shape=1,1,8,1,1 slots=2 first_slot=1 slot_stride=32768
      staging space=kernel address=0x120 extent=1,1,8,1,1 stride=0,4,65536,4,4
      piece space=dram address=0x1280 extent=1,1,8,1,1 stride=0,0,4,0,0
    operand role=out dtype=i8 shape=1,1,8,20,60
      piece space=sram address=0xb000 extent=1,1,8,20,60 stride=0,0,1280,64,1
    wait stage=work task=1 after_stage=work after_step=5
    products arithmetic=int8
  task layer=3 op=identity extent=1,1,8,20,60 tile=1,1,8,20,60 order=channels_outer
    operand role=in0 dtype=i8 shape=1,1,8,20,60
      piece space=sram address=0xb000 extent=1,1,8,20,60 stride=0,0,1280,64,1
      reading scale=4
    operand role=out dtype=f16 shape=1,1,8,20,60 slots=1 slot_stride=20480
      staging space=sram address=0xd800 extent=1,1,8,20,60 stride=0,0,2560,128,2
      piece space=dram address=0x72c0 extent=1,1,8,20,60 stride=0,0,2560,128,2
    wait stage=work task=2 after_stage=work after_step=4
  layer name="c" op="identity" unit=planar shape=1,8,24,64 slots="requantise"
    node name="c"
  layer name="c#2" op="conv" unit=mac shape=1,32,22,62 slots="int8, gain-offset, requantise" macs=3142656 weight_bytes=2432 weight_format="int8"
    node name="c"
  layer name="y" op="conv" unit=mac shape=1,8,20,60 slots="int8, gain-offset, requantise" macs=2764800 weight_bytes=2336 weight_format="int8"
    node name="y"
    node name="c"
  layer name="y#2" op="identity" unit=planar shape=1,8,20,60 slots="dequantise"
    node name="y"
  allocation name="c" placement=staging space=sram address=0x1fa000 size=24576
  allocation name="y#2" placement=staging space=sram address=0xd800 size=20480 first_task=3 last_task=3
  allocation name="x" placement=streamed space=dram address=0x12c0 size=24576 last_task=4
  allocation name="c" placement=resident space=sram address=0xb000 size=12288 last_task=1
  allocation name="c" placement=resident space=sram size=45056 first_task=1 last_task=2
  allocation name="y" placement=resident space=sram address=0xb000 size=10240 first_task=2 last_task=3
  allocation name="y" placement=streamed space=dram address=0x72c0 size=20480 first_task=3 last_task=4
