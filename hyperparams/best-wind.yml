# The highest score in wind. With --seed 0 it made the shipped agent `wind`.
LunarLanderWind-v0:
  policy: MlpPolicy
  policy_kwargs:
    net_arch: [128, 128]
    layer_norm: true
    input_scale: [3.3, 2.2, 3.3, 3.3, 4.4, 4.4, 1, 1]
    value_scale: 12
  n_timesteps: 1_600_000
  n_envs: 16
  train_freq: 1  # Steps of all 16 envs,
  gradient_steps: 4  # so one update for every 4 env steps.
  batch_size: 128
  learning_starts: 600
  buffer_size: 250_000
  learning_rate: lin_1.5e-3
  gamma: 0.992
  n_steps: 3
  loss: mse
  double_q: true
  advantage_learning: 0.7
  mirror: true
  tau_per_update: 0.05
  exploration_steps: 10_000
  exploration_final_eps: 0.005
  callback:
    - sb3_lander.callbacks.SolveThreshold:
        stop: false
    - sb3_lander.callbacks.GifRecorder
    - sb3_lander.callbacks.PolicyPlots
