import pytest

from supervisor.host import programs


def test_a_program_is_found_on_its_own_path_and_gets_its_words_and_input_unchanged(tmp_path):
    (tmp_path / "echoes").write_text('#!/bin/sh\nprintf "[%s]" "$@" "$HOME" >&2; [ -t 1 ] || /bin/cat; exit 3\n')
    (tmp_path / "echoes").chmod(0o755)
    data = bytes(range(256)) * 1000
    words = ["echoes", "", "*", "é"]
    assert programs.run(words, seconds=60, env={"PATH": str(tmp_path)}, stdin=data) == (3, data, "[][*][é][]".encode())
    assert programs.run(["/bin/cat"], seconds=60) == (0, b"", b"")
    assert programs.run(["/bin/sh", "-c", "kill -9 $$"], seconds=60).status == -9


def test_a_program_that_is_missing_broken_or_slow_is_an_error(tmp_path):
    (tmp_path / "broken").write_text("#!/no/such/interpreter\n")
    (tmp_path / "broken").chmod(0o755)
    with pytest.raises(FileNotFoundError):
        programs.run(["sh"], seconds=60, env={"PATH": str(tmp_path)})
    with pytest.raises(OSError, match=r"could not be started: .*No such file"):
        programs.run([tmp_path / "broken"], seconds=60)
    with pytest.raises(TimeoutError):
        programs.run(["sleep", "600"], seconds=0.05)
