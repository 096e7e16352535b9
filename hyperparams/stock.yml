LunarLander-v2: &recipe
  dqn_class: stable_baselines3.DQN
  policy: MlpPolicy
  n_timesteps: 60_000
  train_freq: 2
  batch_size: 128
  learning_starts: 1_000
  buffer_size: 100_000
  learning_rate: lin_1e-3
  n_steps: 3
  tau_per_update: 0.1
  exploration_steps: 2_000
  exploration_final_eps: 0.01
  policy_kwargs:
    net_arch: [64, 64]
    layer_norm: true
    input_scale: [2, 1.2, 2, 2, 2.4, 2.4, 1, 1]
    value_scale: 20
LunarLander-v3: *recipe
LunarLanderWind-v0: *recipe
