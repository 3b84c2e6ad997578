# Apple M2 Pro.
extends: a14

host.dispatch.firmware: 59.6us                   # fitted in 20us..120us
host.copy_in_bandwidth: 14.4GB/s                 # fitted in 4GB/s..60GB/s
host.copy_out_bandwidth: 24.9GB/s                # fitted in 2GB/s..60GB/s
energy.mac_pj: 0.501                             # fitted in 0.2..4
energy.static_mw_per_mm2: 529                    # fitted in 30..600
