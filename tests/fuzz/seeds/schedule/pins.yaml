layers:
  c: &p {tile: [1, 1, 4, 4, 8], depth_tile: 1, order: [depth, height]}
  b: {placement: resident, helpers: false}
allocation: longest
cascades:
  - {layers: [a, b], band: 2, strips: 1, batches: 1, halos: keep, skewed: true}
order: [a, b, c]
