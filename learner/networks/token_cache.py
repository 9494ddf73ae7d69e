"""A frozen backbone's output, kept so that it reads each image once."""

from collections import OrderedDict

import numpy as np
import torch
from torch import Tensor

from core_sim.arrays import Ints
from core_sim.settings import Settings
from learner.data.batch import Selection
from learner.data.table import Table
from learner.networks.layers import mixed_precision
from learner.networks.swin import Swin

OWN, PRIVILEGED = 0, 1
FIELDS = "image", "true_image"
MOST_AT_ONCE = 256  # images
MOST_WAITING = 4096  # decisions of unfinished episodes; older ones are read again when drawn


class TokenCache:
    """The tokens of the replay's images: from when the actor met them, or when first needed."""

    def __init__(self, swin: Swin, settings: Settings) -> None:
        self.swin, self.settings = swin, settings
        shape = self.shape(swin, settings)
        self.tokens = torch.empty(shape, dtype=torch.float16, device=swin.palette.device)
        self.owners = np.full(shape[:2], -1)  # the decision whose tokens each slot holds
        self.waiting: OrderedDict[bytes, Tensor] = OrderedDict()  # by image

    @staticmethod
    def shape(swin: Swin, settings: Settings) -> tuple[int, int, int, int]:
        tokens = swin.tokens_across(max(settings.MAP_IMAGE_SIZES)) ** 2
        return 1 + settings.USE_PRIVILEGED_CRITIC, settings.REPLAY_SIZE, tokens, swin.width

    def meet(self, table: Table) -> Tensor:
        """The tokens of a table's decisions, which are not yet in the replay."""
        tokens = self._read(table, OWN, np.arange(len(table)))
        for image, own in zip(_images(table), tokens, strict=True):
            self.waiting[image] = own.clone()
        while len(self.waiting) > MOST_WAITING:
            self.waiting.popitem(last=False)
        return tokens.float()

    def adopt(self, episode: Table, first: int) -> None:
        """Keep the tokens of an episode whose decisions the replay numbers from `first` on."""
        images = _images(episode)
        for number, image in enumerate(images, first):
            if image in self.waiting:
                slot = OWN, number % self.settings.REPLAY_SIZE
                self.tokens[slot], self.owners[slot] = self.waiting[image], number
        for image in images:
            self.waiting.pop(image, None)

    def fetch(self, replay: Table, kind: int, numbers: Ints) -> Tensor | None:
        """The tokens of these decisions of the replay; None if it has no such images."""
        if kind >= len(self.tokens):
            return None
        tokens, owners = self.tokens[kind], self.owners[kind]
        slots = numbers % len(owners)
        stale = np.unique(slots[owners[slots] != numbers])
        for first in range(0, len(stale), MOST_AT_ONCE):
            some = stale[first : first + MOST_AT_ONCE]
            tokens[torch.from_numpy(some)] = self._read(replay, kind, some)
        owners[slots] = numbers
        return tokens[torch.from_numpy(slots)].float()

    @torch.no_grad()
    def _read(self, table: Table, kind: int, ids: Ints) -> Tensor:
        images = Selection(table, ids, self.tokens.device).images(FIELDS[kind])
        with mixed_precision(self.tokens.device, self.settings):
            return self.swin.tokens(images, len(ids), self.tokens.shape[2]).half()


def _images(table: Table) -> list[bytes]:
    runs = table.fields["image"]
    return [runs[first : first + count].tobytes() for first, count in table.spans["image"]]
