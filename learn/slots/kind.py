"""`--model initializer`."""

from gw.learn.interface import ModelKind
from gw.learn.slots.config import SlotConfig, recipe
from gw.learn.slots.metrics import SlotScores
from gw.learn.slots.task import SlotTask

KIND = ModelKind(
    config=SlotConfig,
    presets={"default": recipe},
    task=lambda config, source, device: SlotTask(config, source.family),
    scores=SlotScores,
    default_family="registers",
)
