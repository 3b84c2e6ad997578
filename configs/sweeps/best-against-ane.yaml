# The same hardware under both policies.
title: What best gains over ane as SRAM shrinks
models: [resnet50, mobilenetv2, yolo, unet]
target: m1
space:
  policy: [ane, best]
  sram.size: [256KiB, 512KiB, 1MiB, 2MiB, 4MiB, 8MiB, 16MiB]
baseline: {policy: ane}
objectives: [latency_us, energy_uj, area_mm2]
