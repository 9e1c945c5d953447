"""The installed tree and the Debian package, from the build that is already there."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
CHECKOUT = re.compile(rf"(?<![\w}}.]){re.escape(str(ROOT))}\b")


def test_an_installed_tree_can_be_moved(build, run, main_job, consumer, tmp_path):
    run("cmake", "--install", build, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved here")
    for file in [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]:
        assert not CHECKOUT.search(file.read_text()), file
    for file in [*prefix.rglob("*.so"), prefix / "bin/pairmat"]:
        assert not CHECKOUT.search(run("readelf", "-d", file)), file

    main_job(prefix / "bin/pairmat")
    consumer(f"-DCMAKE_PREFIX_PATH={prefix}")

    lib = next(prefix.rglob("libpairmat.so")).parent
    flags = run("pkg-config", "--cflags", "--libs", "pairmat", PKG_CONFIG_PATH=lib / "pkgconfig")
    run("g++", "-std=c++17", "consumer/app.cpp", *shlex.split(flags))
    run("./a.out", LD_LIBRARY_PATH=lib)


def test_the_debian_package(build, run, main_job, tmp_path):
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path)
    [package] = tmp_path.glob("pairmat_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert "libhdf5" in depends
    assert "petsc" not in depends
    run("dpkg-deb", "--extract", package, "root")
    main_job(tmp_path / "root/usr/bin/pairmat")
