program version=2 model="rows.onnx" model_hash="2be29684154beb79" macs=0 weight_bytes=0 compulsory_bytes=302 dram_size=2624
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
  target key="sram.size" value="2MiB"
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
  input name="x" declared=f32 stored=f16 shape=1,4,4,4 strides=512,128,32,1 keeper=caller
  output name="y" declared=f32 stored=f16 address=0x400 shape=1,1,7,1 strides=32,32,1,1 keeper=caller
  table x=0,0.037100796,0.073731154,0.10990307,0.14562774,0.18091613,0.21577874,0.2502258,0.28426683,0.3179116,0.35116902,0.38404793,0.41655692,0.44870418,0.48049778,0.51194507,0.54305387,0.57383114,0.604284,0.63441926,0.6642434,0.69376266,0.7229834,0.7519116,0.78055274,0.8089129,0.83699715,0.8648112,0.89235985,0.91964823,0.9466812,0.97346354,1 y=1,1.0260499,1.052435,1.0791557,1.1062119,1.1336035,1.1613306,1.1893933,1.2177912,1.2465248,1.2755939,1.3049983,1.3347384,1.3648138,1.3952249,1.4259714,1.4570535,1.488471,1.5202241,1.5523127,1.584737,1.6174966,1.6505919,1.6840227,1.7177889,1.7518908,1.7863282,1.8211013,1.8562099,1.891654,1.9274336,1.9635489,2
  call code="%in = input : f32 1x1x8x8\x0a%out = host top_k %in axis=3 count=2 largest=1 : i64 1x1x8x2\x0aoutput %out\x0a" operations=128 bytes=256
    input name="s" declared=f32 stored=f16 address=0x440 shape=1,1,8,8 strides=256,256,32,1 keeper=caller
    output name="i" declared=i64 stored=i64 address=0x640 shape=1,1,8,2 strides=64,64,8,1 keeper=caller
  call code="%in = input : f32 1x1x8x8\x0a%in.1 = input : i64 1x1x8x2\x0a%out = host gather_elements %in %in.1 axis=3 : f32 1x1x8x2\x0aoutput %out\x0a" operations=16 bytes=192
    input name="s" declared=f32 stored=f16 address=0x440 shape=1,1,8,8 strides=256,256,32,1 keeper=caller
    input name="i" declared=i64 stored=i64 address=0x640 shape=1,1,8,2 strides=64,64,8,1 keeper=caller
    output name="t" declared=f32 stored=f16 address=0x840 shape=1,1,8,2 strides=256,256,32,1 keeper=caller
  task op=softmax extent=1,1,8,8,1 tile=1,1,8,8,1 order=channels_outer
    function mode=exp
    operand role=in0 dtype=f16 shape=1,1,8,8,1 slots=1 slot_stride=128
      staging space=sram address=0x1fff00 extent=1,1,8,8,1 stride=0,0,2,16,0
      piece space=dram extent=1,1,8,8,1 stride=0,0,256,512,0
        wrap period=0,0,2,2,0 jump=0,0,2,64,0
    operand role=out dtype=f16 shape=1,1,8,8,1 slots=1 slot_stride=128
      staging space=sram address=0x1fff80 extent=1,1,8,8,1 stride=0,0,2,16,0
      piece space=dram address=0x440 extent=1,1,8,8,1 stride=0,0,2,64,0
  task layer=1 op=host order=channels_outer
  task layer=2 op=host call=1 order=channels_outer
  task layer=3 op=max_pool extent=1,1,1,7,1 tile=1,1,1,7,1 order=channels_outer
    window kernel=2,2
    operand role=in0 dtype=f16 shape=1,1,1,8,2 slots=1 slot_stride=128
      staging space=sram extent=1,1,1,8,2 stride=0,0,0,16,2
      piece space=dram address=0x840 extent=1,1,1,8,2 stride=0,0,0,64,2
    operand role=out dtype=f16 shape=1,1,1,7,1 slots=1 slot_stride=16
      staging space=sram address=0x80 extent=1,1,1,7,1 stride=0,0,0,2,0
      piece space=dram address=0x400 extent=1,1,1,7,1 stride=0,0,0,2,0
  layer name="s" op="softmax" unit=planar shape=1,1,8,8
    node name="s"
  layer name="t" op="top_k" unit=host shape=1,1,8,2
    node name="t"
  layer name="t#2" op="gather_elements" unit=host shape=1,1,8,2
    node name="t"
  layer name="y" op="pool" unit=planar shape=1,1,7,1 partition=1
    node name="y"
  layer name="d" op="reshape" unit=none shape=1,2,2,1,4,4
    node name="d"
  layer name="d" op="transpose" unit=none shape=1,1,4,2,4,2
    node name="d"
  layer name="d" op="reshape" unit=none shape=1,1,8,8
    node name="d"
  allocation name="s" placement=staging space=sram address=0x1fff00 size=256
  allocation name="y" placement=staging space=sram size=144 first_task=3 last_task=3
  allocation name="x" placement=streamed space=dram size=1024 last_task=4
  allocation name="s" placement=streamed space=dram address=0x440 size=512 last_task=2
  allocation name="i" placement=streamed space=dram address=0x640 size=512 first_task=1 last_task=2
  allocation name="t" placement=streamed space=dram address=0x840 size=512 first_task=2 last_task=3
  allocation name="y" placement=streamed space=dram address=0x400 size=64 first_task=3 last_task=4
