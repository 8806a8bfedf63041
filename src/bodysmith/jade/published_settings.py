"""Settings of the autoencoder as published."""

from dataclasses import dataclass

from bodysmith.settings import Training, bounded, one_of

HEAD_SIZE = 32  # numbers in one attention head


@dataclass(frozen=True)
class Published(Training):
    """Section 4.1.3 of the JADE paper gives the batch, rate, features and conditioning; the rest is ours."""

    steps: int = bounded(200_000, 1)
    batch: int = bounded(32, 2)
    parts: int = bounded(8, 1)  # so 256 bodies a step
    learning_rate: float = bounded(1e-3, 1e-8, 1)
    weight_decay: float = bounded(0.01, 0)
    features: int = bounded(128, 1)  # D_h, of each joint
    conditioning: str = one_of("concat", "add", "cross-attention")  # how the decoder is given E
    joint_weight: float = bounded(1.0, 0)  # lambda_j
    swap_weight: float = bounded(0.5, 0)  # lambda_c
    kl_weight: float = bounded(1e-4, 0)  # lambda_kl, on the mean over H's numbers
    spacing: float = bounded(0.0, 0, 0.3)  # metres between the vertices that PointNet reads; 0 is all of them
    pointnet: int = bounded(1024, 8)  # numbers in its global latent
    heads: int = bounded(8, 1)  # the transformers are HEAD_SIZE times as wide
    depth: int = bounded(4, 1)  # blocks in the mixer, and in the decoder
    outputs: int = bounded(256, 1)  # numbers in the head's last hidden layer
