"""The flags of `run` that do what `tensormedic.setup` does, with no change to the program."""

import argparse
import os

from tensormedic._errors import UserError
from tensormedic.supervisor.launch import Settings


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("GPU set-up")
    group.add_argument(
        "--gpu",
        metavar="N",
        help="use only this GPU: an index as nvidia-smi shows it, a UUID, a list such as 0,2, "
        "auto or cpu",
    )
    group.add_argument(
        "--gpu-growth", action="store_true", help="take GPU memory as it is needed, not all at once"
    )
    group.add_argument(
        "--gpu-limit", metavar="SIZE", help="the most to take on each GPU, such as 4GiB or 50%%"
    )
    group.add_argument(
        "--quiet-tf",
        action="store_true",
        help="do not show TensorFlow's start-up messages; the recording keeps them",
    )


def settings(options: argparse.Namespace) -> Settings:
    names = ("gpu", "gpu_growth", "gpu_limit", "quiet_tf")
    if all(getattr(options, name) in (None, False) for name in names):
        return Settings()
    from tensormedic.runtime.api.setup import cards, limit
    from tensormedic.runtime.shared.quantity import Quantity

    found = Settings()
    flag = "--gpu"
    try:
        inherited = os.environ.get(cards.VISIBLE)
        wish = None if options.gpu is None else cards.parse(options.gpu)
        chosen = cards.visible(inherited)
        if wish is not None:
            chosen = cards.choose(wish, chosen, inherited)
            cards.export(wish, chosen, found.environment)
        flag = "--gpu-limit"
        size = None if options.gpu_limit is None else Quantity(options.gpu_limit)
        rules = limit.rules(options.gpu_growth, size, chosen)
    except (ValueError, RuntimeError) as error:
        raise UserError(f"{flag}: {error}") from None
    if rules.allow_growth or rules.share:
        found.environment.update(rules.as_environment())
    if options.quiet_tf:
        found.quiet_on = "gpu" if chosen else "cpu"
    return found
