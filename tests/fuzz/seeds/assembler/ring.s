program version=2 model="ring.onnx" model_hash="fc86ca7e7e26e608" macs=5907456 weight_bytes=9216 compulsory_bytes=52992 dram_size=54272
  target key="name" value="m1"
  target key="engine.clock" value="1.27GHz"
  target key="engine.cores" value="16"
  target key="engine.channels_per_cycle" value="4"
  target key="engine.positions_per_cycle" value="64"
  target key="engine.accumulators" value="8"
  target key="engine.kernel_memory" value="64KiB"
  target key="engine.task_overhead" value="44"
  target key="engine.task_window" value="8"
  target key="weights.decoders" value="[lut4, mask]"
  target key="planar.lanes" value="128"
  target key="sram.size" value="64KiB"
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
  input name="x" declared=f32 stored=f16 address=0x2400 shape=1,8,24,64 strides=12288,1536,64,1 keeper=caller
  output name="y" declared=f32 stored=f16 address=0x8400 shape=1,8,20,60 strides=10240,1280,64,1 keeper=caller
  constant name="w" size=4608
  constant name="v" address=0x1200 size=4608
  task op=conv extent=1,1,32,2,62 tile=1,1,32,2,62 depth=8 depth_tile=8 order=channels_outer
    window kernel=3,3
    operand role=in0 dtype=f16 shape=1,1,8,24,64 slots=2 slot_stride=7168
      staging space=sram address=0x7000 extent=1,1,8,4,64 stride=0,0,512,128,2
      piece space=dram address=0x2400 extent=1,1,8,24,64 stride=0,0,3072,128,2
    operand role=kernel dtype=f16 shape=1,32,8,3,3 slots=1
      staging space=kernel extent=1,32,8,3,3 stride=144,65536,18,6,2
        wrap period=0,16,0,0,0 jump=0,144,0,0,0
      piece space=dram extent=1,32,8,3,3 stride=0,144,18,6,2
    operand role=out dtype=f16 shape=1,1,32,22,62
      piece space=sram extent=1,1,32,22,62 stride=0,0,896,128,2
        wrap period=0,0,0,7,0
  task op=conv origin=0,0,0,2,0 extent=1,1,32,5,62 tile=1,1,32,5,62 depth=8 depth_tile=8 order=channels_outer
    window kernel=3,3
    operand role=in0 dtype=f16 shape=1,1,8,24,64 slots=2 first_slot=1 slot_stride=7168
      staging space=sram address=0x7000 extent=1,1,8,7,64 stride=0,0,896,128,2
      piece space=dram address=0x2600 origin=0,0,0,4,0 extent=1,1,8,20,64 stride=0,0,3072,128,2
      piece space=sram address=0x7100 origin=0,0,0,2,0 extent=1,1,8,2,64 stride=0,0,512,128,2
    operand role=kernel dtype=f16 shape=1,32,8,3,3 slots=1
      staging space=kernel extent=1,32,8,3,3 stride=144,65536,18,6,2
        wrap period=0,16,0,0,0 jump=0,144,0,0,0
    operand role=out dtype=f16 shape=1,1,32,22,62
      piece space=sram extent=1,1,32,22,62 stride=0,0,896,128,2
        wrap period=0,0,0,7,0
    wait stage=input after_stage=work
  task layer=1 op=conv extent=1,1,8,5,60 tile=1,1,8,5,60 depth=32 depth_tile=32 order=channels_outer
    window kernel=3,3
    operand role=in0 dtype=f16 shape=1,1,32,22,62
      piece space=sram extent=1,1,32,22,62 stride=0,0,896,128,2
        wrap period=0,0,0,7,0
    operand role=kernel dtype=f16 shape=1,8,32,3,3 slots=1
      staging space=kernel address=0x120 extent=1,8,32,3,3 stride=576,65536,18,6,2
      piece space=dram address=0x1200 extent=1,8,32,3,3 stride=0,576,18,6,2
    operand role=out dtype=f16 shape=1,1,8,20,60 slots=2 slot_stride=5120
      staging space=sram address=0xa800 extent=1,1,8,5,60 stride=0,0,640,128,2
      piece space=dram address=0x8400 extent=1,1,8,20,60 stride=0,0,2560,128,2
    wait stage=work task=1 after_stage=work
  task op=conv origin=0,0,0,7,0 extent=1,1,32,5,62 tile=1,1,32,5,62 depth=8 depth_tile=8 order=channels_outer
    window kernel=3,3
    operand role=in0 dtype=f16 shape=1,1,8,24,64 slots=2 slot_stride=7168
      staging space=sram address=0x7000 extent=1,1,8,7,64 stride=0,0,896,128,2
      piece space=dram address=0x2880 origin=0,0,0,9,0 extent=1,1,8,15,64 stride=0,0,3072,128,2
      piece space=sram address=0x8e80 origin=0,0,0,7,0 extent=1,1,8,2,64 stride=0,0,896,128,2
    operand role=kernel dtype=f16 shape=1,32,8,3,3 slots=1
      staging space=kernel extent=1,32,8,3,3 stride=144,65536,18,6,2
        wrap period=0,16,0,0,0 jump=0,144,0,0,0
    operand role=out dtype=f16 shape=1,1,32,22,62
      piece space=sram extent=1,1,32,22,62 stride=0,0,896,128,2
        wrap period=0,0,0,7,0
    wait stage=input task=1 after_stage=work
    wait stage=work task=2 after_stage=work
  task layer=1 op=conv origin=0,0,0,5,0 extent=1,1,8,5,60 tile=1,1,8,5,60 depth=32 depth_tile=32 order=channels_outer
    window kernel=3,3
    operand role=in0 dtype=f16 shape=1,1,32,22,62
      piece space=sram extent=1,1,32,22,62 stride=0,0,896,128,2
        wrap period=0,0,0,7,0
    operand role=kernel dtype=f16 shape=1,8,32,3,3 slots=1
      staging space=kernel address=0x120 extent=1,8,32,3,3 stride=576,65536,18,6,2
    operand role=out dtype=f16 shape=1,1,8,20,60 slots=2 first_slot=1 slot_stride=5120
      staging space=sram address=0xa800 extent=1,1,8,5,60 stride=0,0,640,128,2
      piece space=dram address=0x8400 extent=1,1,8,20,60 stride=0,0,2560,128,2
    wait stage=work task=3 after_stage=work
  task op=conv origin=0,0,0,12,0 extent=1,1,32,5,62 tile=1,1,32,5,62 depth=8 depth_tile=8 order=channels_outer
    window kernel=3,3
    operand role=in0 dtype=f16 shape=1,1,8,24,64 slots=2 first_slot=1 slot_stride=7168
      staging space=sram address=0x7000 extent=1,1,8,7,64 stride=0,0,896,128,2
      piece space=dram address=0x2b00 origin=0,0,0,14,0 extent=1,1,8,10,64 stride=0,0,3072,128,2
      piece space=sram address=0x7280 origin=0,0,0,12,0 extent=1,1,8,2,64 stride=0,0,896,128,2
    operand role=kernel dtype=f16 shape=1,32,8,3,3 slots=1
      staging space=kernel extent=1,32,8,3,3 stride=144,65536,18,6,2
        wrap period=0,16,0,0,0 jump=0,144,0,0,0
    operand role=out dtype=f16 shape=1,1,32,22,62
      piece space=sram extent=1,1,32,22,62 stride=0,0,896,128,2
        wrap period=0,0,0,7,0
    wait stage=input task=3 after_stage=work
    wait stage=work task=4 after_stage=work
  task layer=1 op=conv origin=0,0,0,10,0 extent=1,1,8,5,60 tile=1,1,8,5,60 depth=32 depth_tile=32 order=channels_outer
    window kernel=3,3
    operand role=in0 dtype=f16 shape=1,1,32,22,62
      piece space=sram extent=1,1,32,22,62 stride=0,0,896,128,2
        wrap period=0,0,0,7,0
    operand role=kernel dtype=f16 shape=1,8,32,3,3 slots=1
      staging space=kernel address=0x120 extent=1,8,32,3,3 stride=576,65536,18,6,2
    operand role=out dtype=f16 shape=1,1,8,20,60 slots=2 slot_stride=5120
      staging space=sram address=0xa800 extent=1,1,8,5,60 stride=0,0,640,128,2
      piece space=dram address=0x8400 extent=1,1,8,20,60 stride=0,0,2560,128,2
    wait stage=work task=5 after_stage=work
    wait stage=work task=2 after_stage=output
  task op=conv origin=0,0,0,17,0 extent=1,1,32,5,62 tile=1,1,32,5,62 depth=8 depth_tile=8 order=channels_outer
    window kernel=3,3
    operand role=in0 dtype=f16 shape=1,1,8,24,64 slots=2 slot_stride=7168
      staging space=sram address=0x7000 extent=1,1,8,7,64 stride=0,0,896,128,2
      piece space=dram address=0x2d80 origin=0,0,0,19,0 extent=1,1,8,5,64 stride=0,0,3072,128,2
      piece space=sram address=0x8e80 origin=0,0,0,17,0 extent=1,1,8,2,64 stride=0,0,896,128,2
    operand role=kernel dtype=f16 shape=1,32,8,3,3 slots=1
      staging space=kernel extent=1,32,8,3,3 stride=144,65536,18,6,2
        wrap period=0,16,0,0,0 jump=0,144,0,0,0
    operand role=out dtype=f16 shape=1,1,32,22,62
      piece space=sram extent=1,1,32,22,62 stride=0,0,896,128,2
        wrap period=0,0,0,7,0
    wait stage=input task=5 after_stage=work
    wait stage=work task=6 after_stage=work
  task layer=1 op=conv origin=0,0,0,15,0 extent=1,1,8,5,60 tile=1,1,8,5,60 depth=32 depth_tile=32 order=channels_outer
    window kernel=3,3
    operand role=in0 dtype=f16 shape=1,1,32,22,62
      piece space=sram extent=1,1,32,22,62 stride=0,0,896,128,2
        wrap period=0,0,0,7,0
    operand role=kernel dtype=f16 shape=1,8,32,3,3 slots=1
      staging space=kernel address=0x120 extent=1,8,32,3,3 stride=576,65536,18,6,2
    operand role=out dtype=f16 shape=1,1,8,20,60 slots=2 first_slot=1 slot_stride=5120
      staging space=sram address=0xa800 extent=1,1,8,5,60 stride=0,0,640,128,2
      piece space=dram address=0x8400 extent=1,1,8,20,60 stride=0,0,2560,128,2
    wait stage=work task=7 after_stage=work
    wait stage=work task=4 after_stage=output
  layer name="c" op="conv" unit=mac shape=1,32,22,62 macs=3142656 weight_bytes=4608 weight_format="fp16"
    node name="c"
  layer name="y" op="conv" unit=mac shape=1,8,20,60 macs=2764800 weight_bytes=4608 weight_format="fp16"
    node name="y"
  allocation name="c" placement=staging space=sram address=0x7000 size=24576 last_task=8
  allocation name="x" placement=streamed space=dram address=0x2400 size=24576 last_task=9
  allocation name="c" placement=ring space=sram size=28672 last_task=8
  allocation name="y" placement=streamed space=dram address=0x8400 size=20480 first_task=2 last_task=9
