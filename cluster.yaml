# A Ray cluster on your own Linux machines, reached over ssh. Fill in the five lines marked FILL IN.
# Then, from this folder:
#
#   ray submit cluster.yaml --start pipelines/augment.py -- scans --out run
#
# Relative paths mean the shared folder. docs/cluster.md says what this does to the machines.
cluster_name: bodysmith

provider:
  type: local
  head_ip: HEAD_ADDRESS  # FILL IN
  worker_ips: []  # FILL IN: the other machines, if any

auth:
  ssh_user: USER  # FILL IN
  ssh_private_key: ~/.ssh/bodysmith  # FILL IN: a key made for this cluster, since the head gets a copy

auth_mode: token

# The checkout, piece by piece, so that no scans or runs lying in it are uploaded.
file_mounts:
  ~/bodysmith/actors: actors
  ~/bodysmith/pipelines: pipelines
  ~/bodysmith/src: src
  ~/bodysmith/tune_configs: tune_configs
  ~/bodysmith/tools/set_up_node.sh: tools/set_up_node.sh
  ~/bodysmith/constraints.txt: constraints.txt
  ~/bodysmith/LICENSE: LICENSE
  ~/bodysmith/Makefile: Makefile
  ~/bodysmith/pyproject.toml: pyproject.toml
  ~/bodysmith/README.md: README.md
rsync_exclude: [__pycache__]

setup_commands:
  - make -C ~/bodysmith node
  - bash ~/bodysmith/tools/set_up_node.sh /mnt/shared  # FILL IN: a folder that every machine mounts here

head_start_ray_commands:
  - ray stop
  # Version 2 of the autoscaler starts one of these machines too few.
  - >-
    RAY_UP_enable_autoscaler_v2=0 ray start --head --port=6379 --dashboard-host=127.0.0.1
    --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
