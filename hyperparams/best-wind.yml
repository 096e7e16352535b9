# The highest score in wind. With --seed 0 it made the shipped agent `wind`.
LunarLanderWind-v0:
  policy: MlpPolicy
  policy_kwargs:
    net_arch: [128, 128]
    layer_norm: true
    input_scale: [5, 5, 6, 6, 7, 7, 1, 1]
    value_scale: 12
    optimizer_class: torch.optim.AdamW
    optimizer_kwargs:
      weight_decay: 0.03
  n_timesteps: 4_000_000
  n_envs: 32
  train_freq: 1  # Steps of all 32 envs,
  gradient_steps: 2  # so one update for every 16 env steps.
  batch_size: 512
  learning_starts: 600
  buffer_size: 2_000_000
  learning_rate: lin_2e-3
  max_grad_norm: .inf
  gamma: 0.995
  n_steps: 3
  loss: mse
  advantage_learning: 0.9
  mirror: true
  tau_per_update: 0.2
  exploration_steps: 5_000
  exploration_final_eps: 0.004
