"""A memory doctor for TensorFlow and Keras. `setup` and the `tensormedic` command are public."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Sequence

    from tensormedic.inside.setup.apply import Applied

__version__ = "0.1.0"
__all__ = ["setup"]


def setup(
    gpu: "int | str | Sequence[int | str] | None" = None,
    growth: bool = True,
    limit: "str | int | None" = None,
    quiet: bool = False,
) -> "Applied":
    """Sets how this process uses its GPUs. Call it before TensorFlow's first op or session.

    gpu: an index as nvidia-smi shows it, a UUID, a list of those, "auto" for the card with the
        most free memory, or "cpu". Under CUDA_VISIBLE_DEVICES, an index counts among those cards.
    growth: take GPU memory as it is needed, and not the whole card at once.
    limit: the most to take on each card, such as "4GiB" or "50%".
    quiet: hide TensorFlow's start-up messages. Errors and other warnings still show.

    Returns what is in force, with the fields `gpus`, `growth`, `limit_bytes` and `quiet`.
    Raises ValueError for a wrong argument, and RuntimeError if it is too late.
    """
    # Imported here so that the command does not pay for it before it starts the program.
    from tensormedic.inside.setup.apply import apply

    return apply(gpu, growth, limit, quiet)
