"""
Install this checkout's wheel, and its last commit by git URL, under each given Python, and use them from elsewhere.

Every installation also opens and resumes the model that the one before it trained.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TRAIN = ["-m", "rl_zoo3.train", "--algo", "dqn", "--env", "LunarLander-v2"]
FIND_ALL = """
import sys, sb3_lander
from sb3_lander.analysis.model_files import open_model
from sb3_lander.settings.yaml_files import find_config
assert not sb3_lander.__file__.startswith(sys.argv[1]), "the checkout was imported"
for name in sys.argv[2:]:
    assert find_config(name) if name.endswith(".yml") else open_model(name), name
"""


def run(folder: Path, *command: object) -> str:
    return subprocess.check_output(list(map(str, command)), cwd=folder, text=True)


def use(python: Path, folder: Path, other_model: Path | None = None) -> Path:
    """Do what a newcomer does, and give the model that was trained."""
    recipes = [file.name for file in ROOT.glob("hyperparams/*.yml")]
    agents = [file.stem for file in ROOT.glob("sb3_lander/pretrained/*.zip")]
    run(folder, python, "-c", FIND_ALL, ROOT / "sb3_lander", *recipes, *agents)
    run(folder, python, *TRAIN, "--seed", 0)
    trained = folder / "logs/dqn/LunarLander-v2_1"
    solved = json.loads((trained / "solved.json").read_text())
    if not solved["solved"]:
        sys.exit(f"The bare command did not solve in {folder}.")
    tiny = ["--timesteps", 1200, "--seeds", 1, "--episodes", 2, "--jobs", 1]
    run(folder, python, "-m", "sb3_lander", "compare", *tiny)
    print(f"  found {len(recipes)} recipes and {len(agents)} agents; solved at step {solved['step']:,}; compare ran")
    if other_model:
        run(folder, python, *TRAIN, "-i", other_model, "-n", 100, "-params", "callback:[]")
        score = json.loads(run(folder, python, "-m", "sb3_lander", "evaluate", other_model, "--json"))["mean_return"]
        print(f"  the previous installation's model resumes, and scores {score:.0f}")
    return trained / "LunarLander-v2.zip"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="*", help="(default: only the wheel, on this Python's own libraries)")
    pythons = parser.parse_args().pythons
    with tempfile.TemporaryDirectory() as name:
        scratch, model = Path(name), None
        # From a copy, so that nothing left by an earlier build gets in.
        shutil.copytree(ROOT, scratch / "source", ignore=shutil.ignore_patterns(".*", "build", "logs", "*.egg-info"))
        run(scratch, sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", scratch / "source")
        (wheel,) = scratch.glob("*.whl")
        if not pythons:
            run(scratch, sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", ".", wheel)
            print(f"{wheel.name}:")
            use(Path(sys.executable), scratch)
        for source in (wheel, f"git+{ROOT.as_uri()}"):
            for base in pythons:
                folder = Path(tempfile.mkdtemp(dir=scratch))
                run(folder, base, "-m", "venv", "venv")
                python, lock = folder / "venv/bin/python", ROOT / "requirements.lock"
                run(folder, python, "-m", "pip", "install", "--quiet", "--no-compile", "--constraint", lock, source)
                print(f"{run(folder, python, '--version').strip()}, from {source}:", flush=True)
                model = use(python, folder, model)


if __name__ == "__main__":
    main()
