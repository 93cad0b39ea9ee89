"""`--model initializer`."""

from gw.learn.models.interface import ModelKind
from gw.learn.models.slots.config import SlotConfig, recipe
from gw.learn.models.slots.metrics import SlotScores
from gw.learn.models.slots.task import SlotTask

MODEL = ModelKind(
    config=SlotConfig,
    presets={"default": recipe},
    task=lambda config, source, device: SlotTask(config, source.family),
    scores=SlotScores,
    default_family="registers",
)
