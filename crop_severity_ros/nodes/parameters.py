"""Declares a settings class as read-only ROS parameters, and reads their values into it."""

import difflib
from array import array
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from crop_severity_ros.documents import Schema, validated
from crop_severity_ros.errors import InputError
from crop_severity_ros.nodes.declarations import declarations

_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


def read_settings(node: Node, schema: type[Schema]) -> Schema:
    """The node must have declared its overrides by itself, so that a misspelt one is seen."""
    given = {
        name: list(parameter.value) if isinstance(parameter.value, array) else parameter.value
        for name, parameter in node.get_parameters_by_prefix("").items()
        if not name.startswith(_ROS_OWN)
    }
    declared = list(declarations(schema, given))
    names = [each.name for each in declared]
    if len(set(names)) < len(names):
        raise InputError("parameters: each camera needs a name of its own, other than boom and antenna")
    for name in given:
        if name not in names:
            nearest = "".join(f"; did you mean '{each}'?" for each in difflib.get_close_matches(name, names, 1))
            raise InputError(f"parameters: there is no '{name}'{nearest}")
        node.undeclare_parameter(name)

    values: dict[str, Any] = {}
    for each in declared:
        value: Any = given.get(each.name, None if each.field.is_required() else each.field.default)
        # Typed dynamically, so that 1 serves for 1.0; the settings class checks the type.
        descriptor = ParameterDescriptor(
            description=each.field.description, additional_constraints=each.allowed, read_only=True, dynamic_typing=True
        )
        node.declare_parameter(each.name, value, descriptor)
        if each.name in given:
            group = values
            for key in each.path[:-1]:
                group = group.setdefault(key, {})
            if each.lists_groups and not isinstance(value, list):
                raise InputError(f"parameters: {each.name} must be a list of names, such as [{value}]")
            group[each.path[-1]] = {str(name): {} for name in value} if each.lists_groups else value
    return validated(values, schema, "parameters")
