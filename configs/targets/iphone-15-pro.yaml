# iPhone 15 Pro, with the A17 Pro.
extends: h16

engine.clock: 2.14GHz                            # assumed, from the rated TOPS
dram.bandwidth: 51.2GB/s                         # published in the trade press: the peak
dram.installed: 8GiB                             # assumed: the least that it is sold with
cache.size: 24MiB                                # assumed: that of A16
cache.bandwidth: 173GB/s                         # fitted in 50GB/s..200GB/s
dram.tile_efficiency: 0.267                      # fitted in 0.2..1

# Written by scripts/silicon/calibrate.py, for each result's confidence.
validation.networks: 20
validation.operators: 0
validation.median_error: 0.182
validation.p90_error: 0.333
validation.layer_kinds: [attention, conv, depthwise, elementwise, int8, layer_norm, matmul, matvec, reduce, softmax, sparse]
validation.fingerprint: fa9b44752595284ea
