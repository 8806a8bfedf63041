# An autoscaling Ray cluster on AWS, with CPU and GPU workers. It is checked against Ray's schema and has
# never been launched. Running machines cost money: end them with `ray down cluster-aws.yaml`.
#
#   ray submit cluster-aws.yaml --start pipelines/augment.py -- s3://BUCKET/scans --out s3://BUCKET/run
#
# Fill in the three lines marked FILL IN. The launcher needs boto3 on your own machine.
cluster_name: bodysmith
max_workers: 24
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-east-1  # FILL IN: your bucket's
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

auth_mode: token

head_node_type: head
available_node_types:
  head:
    resources: {}
    node_config: &machine
      InstanceType: m7i.2xlarge
      ImageId: ami-IMAGE  # FILL IN: Ubuntu 24.04 with NVIDIA's driver
      IamInstanceProfile:
        Name: PROFILE  # FILL IN: may read and write the bucket, and start and end machines
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200, Encrypted: true}
  cpu:
    min_workers: 0
    max_workers: 20
    resources: {CPU: 16}
    node_config:
      <<: *machine
      InstanceType: c7a.4xlarge
      InstanceMarketOptions: {MarketType: spot}
  gpu:
    min_workers: 0
    max_workers: 4
    resources: {CPU: 8, GPU: 1}
    node_config:
      <<: *machine
      InstanceType: g6.2xlarge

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
  - sudo apt-get update && sudo apt-get -o DPkg::Lock::Timeout=600 install -y make python3-venv
  - make -C ~/bodysmith node
  - bash ~/bodysmith/tools/set_up_node.sh ~

head_setup_commands:
  - ~/bodysmith/.venv/bin/pip install boto3

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; ray start --head --port=6379 --dashboard-host=127.0.0.1
    --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
