"""Lists that may be too long for memory, and are read a block at a time."""

import marshal
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any, Self, TypeAlias

import numpy as np

from faultropy._types import Floats
from faultropy.io.stored_bytes import TemporaryFile

Block: TypeAlias = list[Any] | Floats  # The latter holds numbers, or rows of them.


class BlockList:
    """A list whose blocks lie in a temporary file, if it is given one."""

    def __init__(self, file: TemporaryFile | None = None, blocks: Iterable[Block | Self] = ()) -> None:
        self.file, self.kinds = file, set[type]()
        self._loads: list[Callable[[], Block]] = []
        self._starts = [0]
        for block in blocks:
            self.extend(block)

    def extend(self, items: Block | Self) -> None:
        """Add items at the end. Those of another such list are not copied."""
        if isinstance(items, BlockList):
            self.kinds |= items.kinds
            self._loads += items._loads
            self._starts += [len(self) + start for start in items._starts[1:]]
        elif len(items):
            self.kinds |= kinds_in(items) if isinstance(items, list) else {list if items.ndim > 1 else float}
            self._loads.append(_stored(items, self.file))
            self._starts.append(len(self) + len(items))

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, place: int) -> Any:
        at = bisect_right(self._starts, place := range(len(self))[place]) - 1
        return _listed(self._loads[at]()[place - self._starts[at] :][:1])[0]

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self.lists())

    def blocks(self) -> Iterator[Block]:
        """Yield the blocks in turn."""
        return (load() for load in self._loads)

    def lists(self) -> Iterator[list[Any]]:
        """Yield the blocks in turn, each as a list."""
        return map(_listed, self.blocks())

    def map(self, function: Callable[[list[Any]], list[Any]]) -> "BlockList":
        """Return a list of as many items of the same kinds, which `function` makes as each block is read."""
        mapped = BlockList(self.file, [self])
        mapped._loads = [partial(_through, function, load) for load in self._loads]
        return mapped

    def pop(self, end: int) -> Any:
        """Remove and return the first item, with 0, or the last, with -1."""
        item, rest = self[end], slice(None, -1) if end else slice(1, None)
        self._loads[end] = partial(_through, lambda block: block[rest], self._loads[end])
        moved = slice(-1 if end else 1, None)
        self._starts[moved] = [start - 1 for start in self._starts[moved]]
        return item


Array: TypeAlias = list[Any] | BlockList
ARRAYS = (list, BlockList)


def as_blocks(array: Array) -> BlockList:
    """Return an array as a list of its own, which may be changed."""
    return BlockList(array.file if isinstance(array, BlockList) else None, [array])


def kinds_in(items: Iterable[Any]) -> set[type]:
    """Return the types of some items. Any array counts as a list."""
    if isinstance(items, BlockList):
        return items.kinds
    return {list if kind is BlockList else kind for kind in set(map(type, items))}


def _stored(block: Block, file: TemporaryFile | None) -> Callable[[], Block]:
    if file and isinstance(block, np.ndarray):
        read, shape = partial(file.read, file.append([block]), block.nbytes), block.shape
        return lambda: read().view(float).reshape(shape)
    if file:
        # A block that holds other such lists is refused, and small: its bulk is in the file already.
        with suppress(ValueError):
            packed = marshal.dumps(_listed(block))
            read = partial(file.read, file.append([packed]), len(packed))
            return lambda: marshal.loads(read().data)
    return lambda: block


def _listed(block: Block) -> list[Any]:
    return block if isinstance(block, list) else block.tolist()


def _through(function: Callable[[list[Any]], list[Any]], load: Callable[[], Block]) -> Block:
    return function(_listed(load()))
