"""Loading worlds, and those that come with gw. See also `datasets`, `drawing` and `exchange`."""

from gw.worlds.hints import hint, steps
from gw.worlds.library import bundled_rules, bundled_worlds
from gw.worlds.loading import load, loads
from gw.worlds.prompting.prompts import prompt
from gw.worlds.prompting.rewards import reward
from gw.worlds.starter import new_world

__all__ = [
    "bundled_rules",
    "bundled_worlds",
    "hint",
    "load",
    "loads",
    "new_world",
    "prompt",
    "reward",
    "steps",
]
