"""What the ROS graph says about a topic."""

from __future__ import annotations

from typing import Any

from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy


def type_name_of(message_type: Any) -> str:
    """Name a message class as the graph does."""
    return f"{message_type.__module__.partition('.')[0]}/msg/{message_type.__name__}"


def is_best_effort(node: Node, topic: str) -> bool | None:
    """Say whether any publisher is best effort; None if there is no publisher."""
    publishers = node.get_publishers_info_by_topic(topic)
    return any(map(_best_effort, publishers)) if publishers else None


def graph_findings(node: Node, topic: str, type_name: str) -> dict[str, str]:
    """Name what keeps messages of a type from flowing on a resolved topic."""
    publishers = node.get_publishers_info_by_topic(topic)
    if not publishers:
        others = [
            name
            for name, types in node.get_topic_names_and_types()
            if type_name in types
            and node.count_publishers(name)
            and "explanation_cloud" not in name
        ]
        hint = f"; this type is published on {', '.join(others)}" if others else ""
        return {
            "no_publisher": f"nothing publishes {topic}; start its publisher, and check the "
            f"topic's name and ROS_DOMAIN_ID{hint}"
        }
    types = sorted({publisher.topic_type for publisher in publishers})
    if type_name not in types:
        return {
            "wrong_type": f"{topic} carries {', '.join(types)}, not {type_name}; "
            "set the driver to publish that type"
        }
    subscribers = node.get_subscriptions_info_by_topic(topic)
    strict = sorted({each.node_name for each in subscribers if not _best_effort(each)})
    if strict and any(map(_best_effort, publishers)):
        return {
            "qos": f"QoS mismatch on {topic}: a publisher is best effort, so the reliable "
            f"subscription of {', '.join(strict)} gets nothing from it; make the publisher "
            "reliable, or that subscription best effort (our nodes: reliability:=auto)"
        }
    return {}


def _best_effort(endpoint: Any) -> bool:
    return endpoint.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
