# The default for comparisons: only settings that stock SB3, the reference agent and our DQN can all honour.
LunarLander-v2: &recipe
  policy: MlpPolicy
  policy_kwargs:
    net_arch: [64, 64]
    layer_norm: true
    input_scale: [3.3, 2.2, 3.3, 3.3, 4.4, 4.4, 1, 1]
    value_scale: 12
  n_timesteps: 90_000
  train_freq: 4  # Env steps for each update.
  batch_size: 256
  learning_starts: 1_000
  buffer_size: 20_000
  learning_rate: lin_2e-3
  gamma: 0.992
  n_steps: 4
  tau_per_update: 0.17
  exploration_steps: 2_000
  exploration_final_eps: 0.01
LunarLander-v3: *recipe
LunarLanderWind-v0: *recipe
LunarLanderFuel-v0: *recipe

LunarLander3D-v0:
  <<: *recipe
  policy_kwargs:
    net_arch: [128, 128]
    layer_norm: true
    input_scale: [3.3, 2.2, 3.3, 3.3, 4.4, 4.4, 1, 1, 3.3, 3.3, 4.4, 4.4, 1, 1, 4.4]
    value_scale: 12
  n_timesteps: 200_000

# The reference agent has no CNN: name the others with --agents.
LunarLanderPixels-v0:
  <<: *recipe
  policy: SmallCnnPolicy
  policy_kwargs:
    layer_norm: true
    value_scale: 12
    motion_gain: 4
  train_freq: 8
  batch_size: 32
  learning_rate: lin_3e-4
  tau_per_update: 0.02
