# The main job. Trials share the distances, the modes, the verifier, the PCA arms and the VAE;
# those of one width also share the diffusion that learns from real bodies alone.
job: augment
preset: quick
minimise: nearest_mm
settings: {arms: paper}  # an articulated arm would win every trial, whatever is searched below

search:
  diffusion.width: [128, 256]
  pools.augmentation: [1000, 3000]
