"""The 3D lander's build, in metres, kilograms and newtons. y points up, as in 2D, whose sizes these follow."""

from sb3_lander.envs.bodies import STEPS_PER_SECOND

DRY_MASS = 5.0
DRY_INERTIA = 0.9  # About each axis.
MAIN_THRUST = 87.0
SMALL_THRUST = 12.0
SMALL_LEVER = 0.4  # A small engine pushes sideways this far above the centre of mass.
SPIN_TORQUE = 2.0
HULL_RADIUS, HULL_BOTTOM, HULL_TOP = 0.55, -0.35, 0.5
FOOT_SPREAD, FOOT_DROP, FOOT_RADIUS = 0.9, 0.7, 0.08
STANDING_HEIGHT = FOOT_DROP + FOOT_RADIUS
# Left, right, back and front, as x and z. The feet lie this way, and the small engines push this way.
DIRECTIONS = ((-1, 0), (1, 0), (0, -1), (0, 1))
HULL_GEOM, FIRST_FOOT_GEOM = 1, 2


def model_xml(gravity: float) -> str:
    """Describe the lander to MuJoCo. Actuator ``k`` serves action ``k + 1``."""
    feet = "".join(
        f'<geom size="{FOOT_RADIUS}" pos="{x * FOOT_SPREAD} {-FOOT_DROP} {z * FOOT_SPREAD}"/>' for x, z in DIRECTIONS
    )
    left, right, back, front = (("high", f"{x * SMALL_THRUST} 0 {z * SMALL_THRUST} 0 0 0") for x, z in DIRECTIONS)
    spins = [("centre", f"0 0 0 0 {sign * SPIN_TORQUE} 0") for sign in (1, -1)]
    engines = [left, ("centre", f"0 {MAIN_THRUST} 0 0 0 0"), right, back, front, *spins]
    motors = "".join(f'<motor site="{site}" gear="{gear}"/>' for site, gear in engines)
    return f"""
    <mujoco>
      <option timestep="{1 / STEPS_PER_SECOND}" gravity="0 {gravity} 0"/>
      <size memory="64K"/>
      <default><geom friction="0.6" solref="0.05 1"/></default>
      <worldbody>
        <geom type="plane" size="0 0 1" zaxis="0 1 0"/>
        <body>
          <freejoint/>
          <inertial pos="0 0 0" mass="{DRY_MASS}" diaginertia="{DRY_INERTIA} {DRY_INERTIA} {DRY_INERTIA}"/>
          <geom type="cylinder" size="{HULL_RADIUS}" fromto="0 {HULL_BOTTOM} 0 0 {HULL_TOP} 0"/>
          {feet}
          <site name="centre"/>
          <site name="high" pos="0 {SMALL_LEVER} 0"/>
        </body>
      </worldbody>
      <actuator>{motors}</actuator>
    </mujoco>
    """
