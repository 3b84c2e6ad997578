# Apple M5 Pro.
extends: a17

host.dispatch.firmware: 16.7us                   # fitted in 5us..60us
host.copy_in_bandwidth: 32.5GB/s                 # fitted in 4GB/s..60GB/s
host.copy_out_bandwidth: 27.6GB/s                # fitted in 2GB/s..60GB/s
host.copy_row_overhead: 3.09ns                   # fitted in 1ns..50ns
energy.mac_pj: 1.33                              # fitted in 0.2..4
energy.static_mw_per_mm2: 205                    # fitted in 30..600
