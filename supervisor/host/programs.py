"""Running another program to its end, with sh."""

import errno
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

ANY_STATUS = list(range(-128, 256))  # A negative one is a signal.


class Result(NamedTuple):
    status: int
    stdout: bytes
    stderr: bytes

    @property
    def output(self) -> str:
        return self.stdout.decode(errors="replace")

    @property
    def errors(self) -> str:
        return self.stderr.decode(errors="replace")


def run(
    command: Sequence[str | Path],
    *,
    seconds: float,
    env: Mapping[str, str] | None = None,
    cwd: str | Path | None = None,
    stdin: bytes | IO[bytes] = b"",
    stdout: IO[bytes] | None = None,
    errors_to_output: bool = False,
    new_session: bool = False,
) -> Result:
    """Run a program with no terminal, and return how it ended. With no `env`, it gets ours.

    Raises OSError if it cannot be started. If it takes over `seconds`, it is killed, and that error is a TimeoutError.
    """
    import sh  # Late, since it would double the time of the everyday commands that come through this module.

    name, *arguments = map(str, command)
    try:
        with open(os.devnull, "rb") as nothing:
            process = sh.Command(_find(name, env))(
                *arguments,
                _env=None if env is None else dict(env),
                _cwd=None if cwd is None else str(cwd),
                _in=stdin or nothing,
                _out=stdout,
                _err_to_out=errors_to_output,
                _new_session=new_session,
                _timeout=seconds,
                _tty_out=False,
                _no_pipe=True,
                _ok_code=ANY_STATUS,
                _return_cmd=True,
            )
    except sh.TimeoutException:
        raise TimeoutError(f"{name} gave no answer in {seconds:g} seconds") from None
    except sh.ForkException as error:
        reason = str(error).strip().splitlines()[-1].strip()  # The end of the child's traceback.
        raise OSError(f"{name} could not be started: {reason}") from None
    return Result(process.exit_code, process.stdout, process.stderr)


def _find(name: str, env: Mapping[str, str] | None) -> str:
    """Look on the PATH that the program is given. sh would look on ours."""
    import shutil  # Late, as sh is.

    path = shutil.which(name, path=os.pathsep.join(os.get_exec_path(env)))
    if not path:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
    return path
