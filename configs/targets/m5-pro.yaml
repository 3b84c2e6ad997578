# Apple M5 Pro.
extends: a17

host.copy_in_bandwidth: 32.7GB/s                 # fitted in 4GB/s..60GB/s
host.copy_out_bandwidth: 22.7GB/s                # fitted in 2GB/s..60GB/s
host.copy_row_overhead: 3.51ns                   # fitted in 1ns..50ns
energy.mac_pj: 1.31                              # fitted in 0.2..4
energy.static_mw_per_mm2: 216                    # fitted in 30..600
