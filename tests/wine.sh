#!/usr/bin/env bash
# Windows' Python under Wine, for `make windows-test`. All of it lives in build/windows.
#   tests/wine.sh set-up         builds it from nothing; needs wine, mingw, micromamba and uv
#   tests/wine.sh PROGRAM ...    runs python or euchre there
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
home=$root/build/windows

export WINEPREFIX=$home/prefix WINEDEBUG=-all
export WINEPATH="Z:$home/python;Z:$home/python/Library/bin"
# No .NET or browser is fetched, and Microsoft's C runtime comes before Wine's, which lacks parts.
export WINEDLLOVERRIDES="mscoree,mshtml=;ucrtbase,vcruntime140,vcruntime140_1,msvcp140,msvcp140_1=n,b"
export KMP_AFFINITY=disabled  # torch's OpenMP asks for a map of the cores that Wine cannot give
export LC_ALL=C.UTF-8         # for the files' names; Windows' code page is still 1252
unset DISPLAY PYTHONUTF8 PYTHONIOENCODING PYTHONDONTWRITEBYTECODE NUMBA_CACHE_DIR

# Libraries written in Rust take their random bytes from a DLL that Wine 8 does not have.
build_bcryptprimitives() {
    x86_64-w64-mingw32-gcc -shared -x c - -ladvapi32 \
        -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) {
    return RtlGenRandom(bytes, count);
}
C
}

set_up() {
    rm -rf "$home"
    mkdir -p "$home"
    wine winecfg -v win10
    build_bcryptprimitives
    micromamba create --quiet --yes --prefix "$home/python" --platform win-64 \
        --override-channels --channel conda-forge python=3.11
    rm -rf "$home/python/lib"  # laid out for Linux, and to Windows the same name as Lib
    wine "$home/python/python.exe" -m venv "Z:$home/venv"
    version=$(wine "$home/python/python.exe" --version | tr -dc '0-9.')
    # Unlike pip, uv reads each library's requirements as another platform would.
    uv pip install --quiet --target "$home/venv/Lib/site-packages" --only-binary :all: \
        --python-platform x86_64-pc-windows-msvc --python-version "$version" \
        --constraints "$root/constraints.txt" --requirements "$root/pyproject.toml" --extra test
    wine "$home/venv/Scripts/python.exe" -m pip install --quiet --no-index --no-deps \
        --no-build-isolation --editable "Z:$root"
}

# Windows' programs get pipes, since Python cannot start on some of the other handles that Wine makes.
if [ "$1" = set-up ]; then
    : | set_up 2>&1 | cat
else
    # Wine's desktop would inherit the pipes of the program that woke it, whose reader then waits for ever.
    WINEDLLOVERRIDES+=";explorer.exe="
    : | wine "$home/venv/Scripts/$1.exe" "${@:2}" 2>&1 | cat
fi
