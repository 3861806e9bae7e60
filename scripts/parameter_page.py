"""Print docs/parameters.md from the settings classes."""

from lime3d_ros.nodes.settings import PARAMETERS, READ_ONLY
from lime3d_ros.settings import Spec, specs

INTRODUCTION = """\
# Parameters

Set them in a copy of `config/params.yaml` (`params_file:=FILE`) or while running:

```bash
ros2 param set /explainer budget_ms 30
```

A value outside its range is refused with the reason; at start-up the node exits with status 2.
Parameters marked † are read only at start-up. `lime3d` takes the same names as flags, such as
`--kernel-width`, and `explain()` takes those of the explanation as keywords.

`scripts/parameter_page.py` prints this page."""


def row(spec: Spec, fixed: bool) -> str:
    """Describe one parameter."""
    default = str(spec.default).lower() if spec.kind is bool else spec.default
    values = ", ".join(f"`{choice}`" for choice in spec.choices)
    if spec.within:
        values = "{:.10g} to {:.10g}".format(*spec.within)
    cells = f"`{spec.name}`{' †' * fixed}", f"`{default}`" if default != "" else "", values
    return f"| {' | '.join(cells)} | {spec.description} |"


if __name__ == "__main__":
    print(INTRODUCTION)
    for node, classes in PARAMETERS.items():
        print(f"\n## {node}\n\n| Name | Default | Values | Meaning |\n|---|---|---|---|")
        for cls in classes:
            print(*(row(spec, cls in READ_ONLY) for spec in specs(cls)), sep="\n")
