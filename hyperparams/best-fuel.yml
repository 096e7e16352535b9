# A high score with fuel. With --seed 0 it made the shipped agent `fuel`.
LunarLanderFuel-v0:
  policy: MlpPolicy
  policy_kwargs:
    net_arch: [64, 64]
    layer_norm: true
    input_scale: [3.3, 2.2, 3.3, 3.3, 4.4, 4.4, 1, 1, 2]
    value_scale: 12
  n_timesteps: 300_000
  n_envs: 8
  train_freq: 1  # Steps of all 8 envs,
  gradient_steps: 2  # so one update for every 4 env steps.
  batch_size: 128
  learning_starts: 600
  buffer_size: 150_000
  learning_rate: lin_2.5e-3
  max_grad_norm: .inf
  gamma: 0.992
  n_steps: 4
  loss: mse
  advantage_learning: 0.95
  mirror: true
  tau_per_update: 0.17
  exploration_steps: 1_800
  exploration_final_eps: 0.002
