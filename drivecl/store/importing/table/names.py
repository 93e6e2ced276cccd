"""What the name of a column says about it."""

import re

_UNIT = r"( (deg\w*|rad\w*|norm\w*|raw|value|val|pwm|cmd|command|axis))*"
_SPEED_UNITS = {"mps": r"mps|m s|ms", "kmh": r"kmh|kmph|kph|km h", "mph": r"mph"}
_TIME_UNITS = {
    "s": r"s|secs?|seconds?",
    "ms": r"ms|msecs?|milli\w*",
    "us": r"us|micro\w*",
    "ns": r"ns|nano\w*",
}
_STEERING_UNITS = {"degrees": r"deg|degs|degrees?", "radians": r"rad|rads|radians?"}
_PATTERNS = {
    "steering": rf"^(?!.*(torque|speed|rate|veloc|time))(.*\bsteer.*|(user |wheel |servo |str |turn )?"
    rf"(angle|wheel|servo|str|swa){_UNIT})$",
    "turning": r"^(?!.*(pitch|roll|cam|head|yaw angle)).*(angle|angular|omega|\bturn|curv|yaw rate)",
    "time": r"^(?!.*\b(delta|lap)\b).*\b(time\w*|ts|stamp|t|date\w*|millis\w*|secs?|seconds|elapsed)\b",
    "throttle": r"\bthrott|^(user )?(gas|thr|accelerator|motor)\b(?! (left|right|l|r)\b)",
    "speed": r"^(?!.*(limit|max|target|angular|left|right|steer|\b[yz]\b)).*\b(speed|velocity|vel)\b"
    r"|^linear [vx]$",
    "brake": r"^(brake|break)\b",
    "reverse": r"^reverse$",
    "mode": r"^(user )?mode$",
    "gear": r"^gear$",
    "frame": r"^(frame|image|img|file|pic|photo)s?\w*"
    r"( (id|no|nr|num\w*|index|idx|name|fname|path|count\w*))?$",
    "counter": r"^(id|index|idx|n|no|number|seq|step)$",
    "centre": r"^(?!.*(depth|seg|mask))(.*\b(cent(er|re)|front|rgb)\b.*|image|img)$",
    "left": r"\bleft\b",
    "right": r"\bright\b",
}


def suggests(name: str, role: str) -> bool:
    return bool(re.search(_PATTERNS[role], _words(name)))


def suggests_anything(name: str) -> bool:
    return any(suggests(name, role) for role in _PATTERNS)


def speed_unit(name: str) -> str | None:
    return _unit(name, _SPEED_UNITS)


def time_unit(name: str) -> str | None:
    return _unit(name, _TIME_UNITS)


def steering_unit(name: str) -> str | None:
    return "degrees" if "\N{DEGREE SIGN}" in name else _unit(name, _STEERING_UNITS)


def _unit(name: str, patterns: dict[str, str]) -> str | None:
    return next(
        (unit for unit, words in patterns.items() if re.search(rf"\b({words})\b", _words(name))), None
    )


def _words(name: str) -> str:
    """`SteerAngle`, `steer_angle` and `STEER ANGLE` all give `steer angle`."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)).lower()
