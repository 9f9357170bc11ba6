"""The package outside its checkout. Its dependencies come from this environment, so that nothing large is fetched."""

import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest

from support import ROOT, rows, shell


@pytest.fixture
def source(tmp_path):
    copy = tmp_path / "source"
    for name in ("asel", "bin"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, copy)
    return copy


def wheel(source):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=source, check=True, capture_output=True
    )
    return str(next((source / "dist").glob("*.whl")))


def git_url(source):
    shell("git init -q . && git add . && git -c user.name=test -c user.email=test@example.org commit -qm copy", source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_install_predicts_and_reports_from_another_folder(tmp_path, source, package):
    home = tmp_path / "an environment"
    venv.create(home)
    libraries = next(home.glob("lib/*/site-packages"))
    (libraries / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    install = ["-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed", package(source)]
    subprocess.run([home / "bin" / "python", *install], check=True, capture_output=True)
    shutil.rmtree(source)
    for name in ("towns.tsp", "deliveries.vrp"):
        shutil.copy(ROOT / "data" / "samples" / name, tmp_path)

    done = shell(
        f"""PATH="{home}/bin:/usr/bin:/bin"
        python -c 'import asel; print(asel.__file__)'
        asel-featurize towns.tsp | asel-predict --model tsp > tsp.csv
        asel-featurize deliveries.vrp | asel-predict --model vrptw | asel-solve deliveries.vrp --picks - |
          asel-label | asel-report --labels /dev/stdin > report.html""",
        tmp_path,
    )

    assert done.stdout.startswith(str(libraries))
    assert rows((tmp_path / "tsp.csv").read_text())[0]["algorithm"] == "christofides"
    assert "<style>html" in (tmp_path / "report.html").read_text()


def test_the_wheel_is_whole_and_its_core_needs_no_torch(source):
    with zipfile.ZipFile(wheel(source)) as archive:
        names = set(archive.namelist())
        metadata = archive.read(next(name for name in names if name.endswith("METADATA"))).decode()

    expected = {path.relative_to(source).as_posix() for path in (source / "asel").rglob("*.*")} | {
        path.name for path in (source / "bin").glob("*.py")
    }
    assert expected <= names
    assert [
        line for line in metadata.splitlines() if line.startswith("Requires-Dist: torch") and "extra ==" not in line
    ] == []
