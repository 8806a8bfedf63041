# The main job. Trials share the distances, the modes, the verifier, the PCA arms and the VAE;
# those of one width also share the diffusion that learns from real bodies alone.
job: augment
preset: quick
minimise: nearest_mm

search:
  diffusion.width: [128, 256]
  pools.augmentation: [1000, 3000]
