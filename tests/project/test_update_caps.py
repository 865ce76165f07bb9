"""The script that writes the table of caps, against a folder of wheels in place of an index."""

import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

SCRIPT = Path(__file__).parents[2] / "scripts/update_caps.py"
RELEASES = {
    "0.9": 'openai<1; extra == "ai"',
    "0.10": "openai>=1.2,<1.50",
    "0.11": "openai>=1.3,<1.50",
    "1.0": "openai>=1.3",
    "1.1": "openai==1.99.2",
}


def write_wheel(folder, version, requirement):
    metadata = f"Metadata-Version: 2.1\nName: kit\nVersion: {version}\nRequires-Dist: {requirement}\n"
    with ZipFile(folder / f"kit-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"kit-{version}.dist-info/METADATA", metadata)
        wheel.writestr(f"kit-{version}.dist-info/WHEEL", "Wheel-Version: 1.0\n")


def test_runs_of_capped_releases_become_rows_and_a_missing_package_keeps_its_own(tmp_path):
    for version, requirement in RELEASES.items():
        write_wheel(tmp_path, version, requirement)
    table = tmp_path / "caps.csv"
    table.write_text("package,first,fixed,openai\nkit,0,9,<1\nlost,1,2,<2\n")
    done = subprocess.run(
        [sys.executable, SCRIPT, "--table", table, "Kit", "lost"],
        env=os.environ | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert table.read_text().split()[1:] == ["kit,0.10,1.0,<1.50", "kit,1.1,1.1.1,==1.99.2", "lost,1,2,<2"]
    assert done.returncode == 1
    assert done.stderr.startswith("lost keeps its rows")
