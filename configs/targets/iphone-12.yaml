# iPhone 12, 12 Pro and 12 Pro Max, with the A14.
extends: h13

engine.clock: 1.34GHz                            # assumed, from the rated TOPS
dram.bandwidth: 34.1GB/s                         # published in the trade press: the peak
dram.installed: 4GiB                             # assumed: the least that it is sold with
cache.size: 16MiB                                # published in the trade press
cache.bandwidth: 84.9GB/s                        # fitted in 50GB/s..150GB/s
host.copy_in_bandwidth: 2GB/s                    # fitted in 2GB/s..60GB/s

# Written by scripts/silicon/calibrate.py, for each result's confidence.
validation.networks: 72
validation.operators: 0
validation.median_error: 0.090
validation.p90_error: 0.260
validation.layer_kinds: [attention, conv, depthwise, elementwise, layer_norm, matmul, matvec, pool, reduce, softmax, transpose]
validation.fingerprint: fb37baf5845ac0278
