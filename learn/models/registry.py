"""The models by name, and how a preset and a user's settings become a config."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import get_args

import torch

from gw.compiler.support.validation import bad_key
from gw.compiler.world import World
from gw.dsl.diagnostics import did_you_mean
from gw.learn.devices import working_on
from gw.learn.models import own
from gw.learn.models.config import LENGTHS, Config, Settings
from gw.learn.models.interface import ModelKind

_MODULES = {
    "graph": "gw.learn.models.graph.kind",
    "recurrent": "gw.learn.models.recurrent.kind",
    "initializer": "gw.learn.models.slots.kind",
}
_DEFAULT_MODEL = "graph"
_MINUTES = 2.0


def model_kind(name: str) -> ModelKind:
    """One of gw's models, or the code that the user names. Never pass it what a run holds."""
    if own.is_own(name):
        return own.load_own(name)
    if name not in _MODULES:
        known = f"the models are {', '.join(_MODULES)}, or your FILE.py or PACKAGE.MODULE"
        hint = did_you_mean(name, _MODULES) or known
        raise bad_key(("model",), f"unknown model `{name}`", hint)
    kind: ModelKind = import_module(_MODULES[name]).MODEL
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
    kind, name = model_kind(model), own.title(model)
    if preset not in kind.presets:
        hint = did_you_mean(preset, kind.presets) or f"it has {', '.join(kind.presets)}"
        raise bad_key(("preset",), f"the {name} model has no preset `{preset}`", hint)
    settings = with_nulls(kind.config, settings)
    recipe = preset_settings(kind, preset, settings, family)
    if any(settings.get(length) is not None for length in LENGTHS):
        recipe |= dict.fromkeys(LENGTHS)
    with own.blaming(own.file_of(kind.config)):
        config = kind.config.checked({**recipe, **settings, "model": name, "preset": preset})
    if (setup := config.condition.get("setup")) and setup not in kind.setups:
        hint = f"it takes {', '.join(kind.setups)}"
        raise bad_key(("setup",), f"the {name} model has no setup `{setup}`", hint)
    # This checks gw's own settings again, which a model may have declared without their bounds.
    if own.is_own(model) and own.StoredConfig.checked(config.stored()).code != code_of(kind):
        raise bad_key(("code",), f"{model} has changed since these settings were made")
    return config


def preset_settings(
    kind: ModelKind, preset: str, given: Settings, family: World | None
) -> dict[str, object]:
    """Where a model does not say, it trains for two minutes under a setup that it takes."""
    recipe, fields = kind.presets[preset], kind.config.model_fields
    with own.blaming(own.file_of(kind.config)):
        settings = dict(recipe(given, family) if callable(recipe) else recipe)
    if all(settings.get(length, fields[length].default) is None for length in LENGTHS):
        settings["minutes"] = _MINUTES
    if "setup" in fields and fields["setup"].default not in kind.setups:
        settings.setdefault("setup", kind.setups[0])
    return settings


def code_of(kind: ModelKind) -> str:
    """The hash of the file that a user's model came from."""
    return str(kind.config.model_fields["code"].default)


def kind_of(config: Config) -> ModelKind:
    """A config never imports the user's code: it has it already, or it is refused."""
    if not own.is_own(config.model):
        return model_kind(config.model)
    if (kind := own.loaded_kind(config)) is None:
        raise own.not_named(config.model)
    return kind


@contextmanager
def running(config: Config, device: torch.device) -> Iterator[None]:
    """Around all work with a model: its device, its threads, and the lines of its mistakes."""
    file = own.file_of(kind_of(config).config)
    with own.blaming(file), working_on(device, config.useful_threads):
        yield


def with_nulls(config: type[Config], settings: Settings) -> Settings:
    """Read the words `none` and `null` as None, in the fields that may be empty."""
    fields = config.model_fields
    optional = {key for key in fields if type(None) in get_args(fields[key].annotation)}
    return {
        key: None if key in optional and str(value).lower() in ("none", "null") else value
        for key, value in settings.items()
    }
