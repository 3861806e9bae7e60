"""Rules of the whole package: who imports what, and what is kept equal by a test."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "lime3d_ros"
LAYERS = ["", "clouds", "model", "methods", "pipeline", "evaluation", "audit nodes training", "cli"]
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names.split(" ")}


def imports(path):
    """Give the absolute names that a file imports, anywhere in it."""
    parents = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = parents[: len(parents) - node.level + 1] if node.level else ()
            yield ".".join([*base, node.module or ""])


def test_imports_point_one_way_and_only_nodes_import_ros():
    files = [path for path in PACKAGE.rglob("*.py") if not path.name.startswith("__")]
    assert len(files) > 50
    for path in files:
        own = path.relative_to(PACKAGE).parts[0] if path.parent != PACKAGE else ""
        for name in imports(path):
            top, layer, *_ = (*name.split("."), "")
            if top in ("rclpy", "launch") or top.endswith("_msgs") or layer in ("msg", "srv"):
                assert own == "nodes", f"{path} imports {name}"
            elif top == "lime3d_ros" and layer in RANK and layer != own:
                assert RANK[layer] < RANK[own], f"{path} imports {name}"


@pytest.mark.parametrize(
    ("code", "banned"),
    [
        ("import lime3d_ros.cli.main", "numpy"),
        (
            "import lime3d_ros.nodes.settings, lime3d_ros.pipeline.explaining",
            "torch sklearn open3d",
        ),
    ],
)
def test_the_quick_paths_import_nothing_slow(code, banned):
    listed = subprocess.check_output([sys.executable, "-c", f"{code}, sys; print(*sys.modules)"])
    assert not set(banned.split()) & set(listed.decode().split())


def test_the_parameter_reference_is_up_to_date():
    page = subprocess.check_output([sys.executable, ROOT / "scripts" / "parameter_page.py"])
    assert (ROOT / "docs" / "parameters.md").read_bytes() == page


def test_the_shipped_parameters_are_the_defaults():
    from ruamel.yaml import YAML

    from lime3d_ros.nodes.settings import PARAMETERS

    for name, section in YAML(typ="safe").load(ROOT / "config" / "params.yaml").items():
        defaults = {}
        for cls in PARAMETERS[name.removeprefix("/**/")]:
            defaults |= vars(cls())
        assert section["ros__parameters"].items() <= defaults.items()


def test_a_missing_tool_is_named_before_anything_is_installed():
    command = [sys.executable, ROOT / "scripts" / "setup-env"]
    done = subprocess.run(command, env={"PATH": ""}, capture_output=True, text=True)
    assert done.returncode == 1
    assert "CMake (cmake), make (make), a C++ compiler" in done.stderr


def test_every_link_of_the_manual_leads_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    for page in pages:
        for file, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert anchor in slugs, f"{page.name} links to {file}#{anchor}"


def test_the_python_page_runs_as_written():
    page = (ROOT / "docs" / "python.md").read_text("utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert names["why_not"].class_name == "pedestrian"
