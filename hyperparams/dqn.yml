# The default recipes: the quickest reliable solve from scratch.
LunarLander-v2: &calm
  policy: MlpPolicy
  policy_kwargs:
    net_arch: [64, 64]
    layer_norm: true
    input_scale: [3.3, 2.2, 3.3, 3.3, 4.4, 4.4, 1, 1]
    value_scale: 12
  n_timesteps: 150_000  # Env steps at most; the run stops when solved.
  n_envs: 4
  train_freq: 1  # Steps of all 4 envs,
  gradient_steps: 2  # so one update for every 2 env steps.
  batch_size: 128
  learning_starts: 600
  buffer_size: 15_000
  learning_rate: lin_2.5e-3
  gamma: 0.992
  n_steps: 4
  loss: mse
  advantage_learning: 0.95
  mirror: true
  tau_per_update: 0.17
  exploration_steps: 1_800
  exploration_final_eps: 0.002
  callback:
    - sb3_lander.callbacks.SolveThreshold
    - sb3_lander.callbacks.GifRecorder
    - sb3_lander.callbacks.PolicyPlots

LunarLander-v3: *calm

LunarLanderWind-v0:
  <<: *calm
  n_timesteps: 400_000
  buffer_size: 40_000

LunarLanderFuel-v0:
  <<: *calm
  n_timesteps: 400_000
  buffer_size: 40_000

LunarLander3D-v0:
  <<: *calm
  policy_kwargs:
    net_arch: [128, 128]
    layer_norm: true
    input_scale: [3.3, 2.2, 3.3, 3.3, 4.4, 4.4, 1, 1, 3.3, 3.3, 4.4, 4.4, 1, 1, 4.4]
    value_scale: 12
  n_timesteps: 1_500_000
  n_envs: 16
  gradient_steps: 4
  buffer_size: 100_000
  learning_rate: lin_1.5e-3
  advantage_learning: 0.9
  tau_per_update: 0.1
  exploration_steps: 10_000

# From reward alone.
LunarLanderPixels-v0:
  <<: *calm
  policy: SmallCnnPolicy
  policy_kwargs:
    layer_norm: true
    value_scale: 12
    motion_gain: 4
  n_timesteps: 600_000
  n_envs: 8
  gradient_steps: 1
  batch_size: 32
  learning_starts: 2_000
  buffer_size: 150_000  # 1.1 GB when full.
  learning_rate: lin_3e-4
  max_grad_norm: 200
  gamma: 0.99
  n_steps: 6
  advantage_learning: 0.9
  tau_per_update: 0.02
  exploration_steps: 10_000
  exploration_final_eps: 0.01
