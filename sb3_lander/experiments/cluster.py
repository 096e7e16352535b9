"""Running jobs on an existing Dask cluster. Files come back in the results, so workers need no shared disk."""

import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from sb3_lander import __version__
from sb3_lander.errors import InputError, require_extra
from sb3_lander.experiments.jobs import Job, run_job
from sb3_lander.files import write_bytes

CONNECT_SECONDS = 10
# Jobs seed torch's global generator, so two in one process would disturb each other.
_one_at_a_time = threading.Lock()


def _run_and_pack(job: Job, client_version: str) -> dict[str, bytes]:
    if client_version != __version__:  # This worker joined after the first check.
        raise InputError(f"A worker has sb3_lander {__version__}, and the client has {client_version}.")
    with _one_at_a_time, tempfile.TemporaryDirectory() as scratch:
        run_job(job, Path(scratch, "job"))
        return {file.name: file.read_bytes() for file in Path(scratch, "job").iterdir() if file.is_file()}


def run_on_cluster(jobs: Sequence[Job], out: Path, address: str) -> Iterator[tuple[Job, BaseException | None]]:
    """Yield each job as it ends, with its error if it failed. Dask itself runs a lost worker's jobs again."""
    require_extra("distributed", "cluster", "--scheduler")
    from distributed import Client, as_completed

    def installed_version() -> str:  # Nested, so that it travels by value to a worker that lacks the package.
        try:
            import sb3_lander
        except ImportError:
            return "(not installed)"
        return sb3_lander.__version__

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        found = client.run(installed_version)
        if others := [f"{worker} has {theirs}" for worker, theirs in found.items() if theirs != __version__]:
            raise InputError(f"Every worker needs sb3_lander {__version__}, but {' and '.join(others)}.")
        if not found:
            print(f"Waiting for workers to join {address}.", flush=True)
        futures = {client.submit(_run_and_pack, job, __version__, pure=False): job for job in jobs}
        for future in as_completed(futures, loop=client.loop):
            job = futures.pop(future)
            try:
                files = future.result()
            except Exception as error:
                yield job, error
                continue
            future.release()
            for stale in (out / job.place()).glob("*"):
                stale.unlink()
            for name in sorted(files, key=lambda name: name == "result.json"):  # That one marks the job as done.
                write_bytes(out / job.place() / Path(name).name, files[name])
            yield job, None
