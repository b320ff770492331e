"""A bad cache costs only a compile."""

import errno
import random
import shutil

import numba
import pytest

from euchre_env._util.progress import compiling_is_news
from euchre_env.core.compiler import jit


def doubled(number):
    return 2 * number


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "_cache_folder", lambda _: str(tmp_path / "cache"))
    return tmp_path / "cache"


def is_read_from_the_cache(number=21):
    """At a new start, which must give the right answer either way."""
    compiled = jit.kernel(doubled)
    assert compiled(number) == 2 * number
    return bool(compiled.stats.cache_hits)


def with_a_hole(content):
    start = content.find(b"ELF") if b"ELF" in content else len(content) // 2
    return content[:start] + bytes(64) + content[start + 64 :]


@pytest.mark.parametrize("kind", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"",
        lambda content: content[: len(content) // 2],
        lambda content: random.Random(0).randbytes(len(content)),
        with_a_hole,
    ],
    ids=["empty", "half", "noise", "hole"],
)
def test_a_damaged_file_is_compiled_again_and_replaced(cache, kind, damage):
    assert not is_read_from_the_cache()
    (file,) = cache.rglob(f"*.{kind}")
    file.write_bytes(damage(file.read_bytes()))
    assert not is_read_from_the_cache()
    assert is_read_from_the_cache()


def test_a_full_disk_is_a_warning_and_leaves_no_wrong_code(cache, monkeypatch):
    """The new index names the file that still holds the code for whole numbers."""

    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    is_read_from_the_cache(21)
    next(cache.rglob("*.nbi")).write_bytes(b"")
    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="cannot be written"):
        patch.setattr(numba.core.caching.IndexDataCacheFile, "_save_data", fail)
        is_read_from_the_cache(0.25)
    assert not is_read_from_the_cache(0.25)


def test_a_folder_that_cannot_be_made_is_a_warning_and_no_other_is_used(cache):
    is_read_from_the_cache()
    (folder,) = cache.iterdir()
    shutil.rmtree(folder)
    folder.touch()
    with pytest.warns(UserWarning, match="set NUMBA_CACHE_DIR") as warned:
        assert not is_read_from_the_cache()
        assert not is_read_from_the_cache()
    assert len(warned) == 1


def test_a_command_says_once_that_it_compiles_and_a_later_start_does_not(cache, capsys):
    for lines in 1, 0:
        compiling_is_news.set()
        for number in 21, 0.25:
            is_read_from_the_cache(number)
        assert capsys.readouterr().err.count("on its first use") == lines
    compiling_is_news.clear()
