# stable_baselines3.DQN itself, with our policy, wrapper and callbacks, on the nearest it can run to dqn.yml.
LunarLander-v2: &recipe
  dqn_class: stable_baselines3.DQN
  policy: sb3_lander.policies.MlpPolicy
  policy_kwargs:
    net_arch: [64, 64]
    layer_norm: true
    input_scale: [3.3, 2.2, 3.3, 3.3, 4.4, 4.4, 1, 1]
    value_scale: 12
  env_wrapper:
    - sb3_lander.envs.WindWrapper:
        wind_power: 0  # Calm, bit for bit. Add wind with: -params wind_power:10 turbulence_power:1
        turbulence_power: 0
  n_timesteps: 150_000
  train_freq: 4  # Env steps for each update.
  batch_size: 256
  learning_starts: 1_000
  buffer_size: 20_000
  learning_rate: lin_2e-3
  gamma: 0.992
  n_steps: 4
  tau: 0.17
  target_update_interval: 4  # Env steps, so once for each update.
  exploration_steps: 2_000
  exploration_final_eps: 0.01
  callback:
    - sb3_lander.callbacks.SolveThreshold
    - sb3_lander.callbacks.GifRecorder
    - sb3_lander.callbacks.PolicyPlots

LunarLander-v3: *recipe

LunarLanderWind-v0:
  <<: *recipe
  env_wrapper: []  # This id has Gymnasium's own wind.
