# Every step of the paper's recipe, at sizes that only show that it runs.
# bodysmith augment scans --out run --config paper-small.yaml
preset: paper
settings:
  shape: {grid: 48, refined_pairs: 1}
  verifier: {supervision: 12}
  pools: {gpca: 60, dpca: 60, neural: 20, augmentation: 20, scored: 20, overdraw: 1, proposal_overdraw: 1}
  diffusion: {width: 2, epochs: 20}
