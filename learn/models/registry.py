"""The models by name, and how a preset and a user's settings become a config."""

from importlib import import_module
from typing import get_args

from gw.compiler.support.validation import bad_key
from gw.compiler.world import World
from gw.dsl.diagnostics import did_you_mean
from gw.learn.models.config import LENGTHS, Config, Settings
from gw.learn.models.interface import ModelKind

_MODULES = {
    "graph": "gw.learn.models.graph.kind",
    "recurrent": "gw.learn.models.recurrent.kind",
    "initializer": "gw.learn.models.slots.kind",
}
_DEFAULT_MODEL = "graph"


def model_kind(name: str) -> ModelKind:
    if name not in _MODULES:
        hint = did_you_mean(name, _MODULES) or f"the models are {', '.join(_MODULES)}"
        raise bad_key(("model",), f"unknown model `{name}`", hint)
    kind: ModelKind = import_module(_MODULES[name]).KIND
    return kind


def chosen_model(settings: Settings) -> str:
    """The model that is named, else the one that the other settings imply."""
    if "model" in settings:
        return str(settings["model"])
    if "initializer" in settings:
        return "initializer"
    preset = settings.get("preset", "default")
    if preset != "default" and preset not in model_kind(_DEFAULT_MODEL).presets:
        return "recurrent"
    return _DEFAULT_MODEL


def configure(settings: Settings, family: World | None = None) -> Config:
    """The preset that `settings` names, overridden by the rest of them."""
    model, preset = chosen_model(settings), str(settings.get("preset", "default"))
    kind = model_kind(model)
    if preset not in kind.presets:
        hint = did_you_mean(preset, kind.presets) or f"it has {', '.join(kind.presets)}"
        raise bad_key(("preset",), f"the {model} model has no preset `{preset}`", hint)
    settings = with_nulls(kind.config, settings)
    recipe = dict(kind.presets[preset](settings, family))
    if any(settings.get(length) is not None for length in LENGTHS):
        recipe |= dict.fromkeys(LENGTHS)
    return kind.config.checked({**recipe, **settings, "model": model, "preset": preset})


def with_nulls(config: type[Config], settings: Settings) -> Settings:
    """Read the words `none` and `null` as None, in the fields that may be empty."""
    fields = config.model_fields
    optional = {key for key in fields if type(None) in get_args(fields[key].annotation)}
    return {
        key: None if key in optional and str(value).lower() in ("none", "null") else value
        for key, value in settings.items()
    }
