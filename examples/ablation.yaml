# Does a dearer overlap help? python -m learner.experiment examples/ablation.yaml
seeds: [0, 1, 2]
variants:
  ours: {REWARD_OVERLAP: -0.0003}
  baseline:
train:
  profile: compact
  maps: [rooms/train]
  decisions: 100000
evaluate:
  baselines: [nearest, coordinated]
  maps: [rooms/test]
  limit: 100
  vary: {COMM_RANGE: [10, 30, inf]}
  metrics: [success, completion_time, max_path_length, overlap]
