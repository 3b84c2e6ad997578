# iPhone 14 Pro, with the A16.
extends: h15

dram.bandwidth: 51.2GB/s                         # published in the trade press: the peak
dram.installed: 6GiB                             # assumed: the least that it is sold with
cache.size: 24MiB                                # published in the trade press
cache.bandwidth: 119GB/s                         # fitted in 50GB/s..200GB/s
dram.tile_efficiency: 0.296                      # fitted in 0.2..1

# Written by scripts/silicon/calibrate.py, for each result's confidence.
validation.networks: 21
validation.operators: 0
validation.median_error: 0.091
validation.p90_error: 0.242
validation.layer_kinds: [conv, depthwise, elementwise, int8, layer_norm, matvec, sparse]
validation.fingerprint: f20aee919b71324f9
