"""Start the classifier and the explainer and, as the arguments ask, what feeds and shows them."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

_BOOLEANS = ["true", "false", "True", "False"]
_ARGUMENTS = {
    "points_topic": ("", "Topic of raw scans. Setting it adds the segmenter."),
    "segments_topic": (
        "segments",
        "Topic of segments: clouds with an id field, or one per object.",
    ),
    "model": ("", "Model of both nodes. Empty: params_file's, or else the shipped one."),
    "budget_ms": ("", "The explainer's time per frame. Empty: params_file's, or else 50."),
    "bag": ("", "A bag or a folder of scans to replay in a loop."),
    "bag_topic": ("", "The bag's cloud topic, if it has several."),
    "demo": ("false", "Replay the simulated street."),
    "rviz": ("false", "Show the overlay in RViz."),
    "fixed_frame": ("", "RViz's fixed frame. Empty: the cloud's frame."),
    "record": ("", "A new folder to record labels, explanations and the overlay in."),
    "namespace": ("", "Namespace of all nodes and relative topics."),
    "use_sim_time": ("false", "Use the time on /clock."),
    "params_file": ("", "Parameters for the nodes. Empty: the shipped config/params.yaml."),
    "log_level": ("info", "debug, info, warn, error or fatal."),
}


def generate_launch_description() -> LaunchDescription:
    """Declare the arguments; the nodes follow once those are known."""
    arguments = [
        DeclareLaunchArgument(
            name,
            default_value=default,
            description=description,
            choices=_BOOLEANS if default == "false" else None,
        )
        for name, (default, description) in _ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Node]:
    given = {name: LaunchConfiguration(name).perform(context) for name in _ARGUMENTS}
    demo, rviz, sim_time = (
        given[name].lower() == "true" for name in ("demo", "rviz", "use_sim_time")
    )
    if demo and given["bag"]:
        raise ValueError("give demo:=true or bag:=PATH, not both")
    shipped = Path(get_package_share_directory("lime3d_ros"), "config", "params.yaml")
    params_file = Path(given["params_file"] or shipped).expanduser()
    if not params_file.is_file():
        raise ValueError(f"params_file {params_file} does not exist")

    def text(**names: str) -> dict[str, ParameterValue]:
        """Pass the arguments that were set as they were typed, not read as YAML."""
        return {
            parameter: ParameterValue(LaunchConfiguration(argument), value_type=str)
            for parameter, argument in names.items()
            if given[argument]
        }

    def node(name: str, parameters: dict[str, Any]) -> Node:
        return Node(
            package="lime3d_ros",
            executable=name,
            name=name,
            namespace=given["namespace"],
            output="screen",
            parameters=[str(params_file), {"use_sim_time": True} if sim_time else {}, parameters],
            remappings=[
                ("points", given["points_topic"] or "points"),
                ("segments", given["segments_topic"]),
            ],
            ros_arguments=["--log-level", given["log_level"]],
            on_exit=_stop_if_refused,
        )

    budget = {"budget_ms": float(given["budget_ms"])} if given["budget_ms"] else {}
    nodes = [
        node("classifier", text(model="model")),
        node("explainer", text(model="model") | budget),
    ]
    if demo or given["bag"] or given["points_topic"]:
        nodes.append(node("segmenter", {}))
    if demo or given["bag"]:
        nodes.append(
            node("replay", text(bag="bag", topic="bag_topic") | {"loop": True, "route": True})
        )
    if given["record"]:
        nodes.append(node("recorder", text(directory="record")))
    if rviz:
        nodes.append(node("viewer", text(fixed_frame="fixed_frame")))
    return nodes


def _stop_if_refused(event: Any, _: LaunchContext) -> list[Shutdown]:
    """End the launch when a node refuses its settings. After a crash, the others go on."""
    return [Shutdown(reason="a node refused its settings")] if event.returncode == 2 else []
