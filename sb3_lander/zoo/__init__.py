"""The only code that touches RL Zoo3. Importing it plugs the package in: ``--gym-packages sb3_lander.zoo``."""

from sb3_lander.zoo.hook import install

install()
