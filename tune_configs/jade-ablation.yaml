# The ten rows of the JADE paper's Table 3, on the autoencoder as published.
job: jade
minimise: mpvpe_mm

# The sizes under `published` are a budget for two cores. Without them, the rows run at the paper's size.
settings:
  autoencoder: published
  published:
    steps: 500
    batch: 16
    parts: 1
    learning_rate: 2e-3
    spacing: 0.08
    pointnet: 512
    heads: 2
    depth: 2
    outputs: 96

rows:
  full: {}
  features-16: {published.features: 16}
  features-32: {published.features: 32}
  features-64: {published.features: 64}
  features-256: {published.features: 256}
  features-512: {published.features: 512}
  add: {published.conditioning: add}
  cross-attention: {published.conditioning: cross-attention}
  no-joint-loss: {published.joint_weight: 0}
  no-swap-loss: {published.swap_weight: 0}

# The paper's MPVPE in millimetres, after two days on a GPU.
beside:
  paper_dfaust:
    {full: 5.47, features-16: 7.85, features-32: 6.37, features-64: 5.83, features-256: 6.29, features-512: 8.11,
     add: 5.61, cross-attention: 9.89, no-joint-loss: 6.01, no-swap-loss: 6.64}
  paper_spring:
    {full: 12.85, features-16: 19.01, features-32: 15.12, features-64: 13.55, features-256: 14.80, features-512: 19.04,
     add: 13.43, cross-attention: 24.33, no-joint-loss: 14.12}
