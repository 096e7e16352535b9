# A high score in 3D. With --seed 0 it made the shipped agent `3d`.
LunarLander3D-v0:
  policy: MlpPolicy
  policy_kwargs:
    net_arch: [128, 128]
    layer_norm: true
    input_scale: [3.3, 2.2, 3.3, 3.3, 4.4, 4.4, 1, 1, 3.3, 3.3, 4.4, 4.4, 1, 1, 4.4]
    value_scale: 12
  n_timesteps: 600_000
  n_envs: 16
  train_freq: 1  # Steps of all 16 envs,
  gradient_steps: 4  # so one update for every 4 env steps.
  batch_size: 128
  learning_starts: 600
  buffer_size: 300_000
  learning_rate: lin_1.5e-3
  max_grad_norm: .inf
  gamma: 0.994
  n_steps: 3
  loss: mse
  advantage_learning: 0.8
  mirror: true
  tau_per_update: 0.1
  exploration_steps: 10_000
  exploration_final_eps: 0.002
