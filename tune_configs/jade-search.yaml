# The default JADE's settings. A third of the trials go on from each rung; the last is the preset's full budget.
job: jade
preset: default
minimise: [swap_mm, nearest_mm]

samples: 12
search:
  skinning.features: [64, 128, 256]
  skinning.turn_ridge: {log: [3e-5, 3e-2]}
  skinning.corrective_ridge: {log: [1e-4, 1e-1]}
  cascade.learning_rate: {log: [1e-3, 6e-3]}
  cascade.width: [128, 256]
  cascade.components: [48, 96, 192]
  cascade.smoothing: {uniform: [0.1, 0.6]}

rungs:
  - {skinning.bodies: 200, cascade.steps: 800}
  - {skinning.bodies: 500, cascade.steps: 2500}
