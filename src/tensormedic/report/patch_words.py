"""The words around a patch, which are the same in every form of the report."""

from tensormedic.analysis.finding import Finding
from tensormedic.analysis.patch import Patch


def patch_label(patch: Patch) -> str:
    return "safe patch" if patch.safe else "unsafe patch"


def patch_sentence(patch: Patch) -> str:
    return patch.summary + (f". What it changes: {patch.changes}" if patch.changes else "")


def advice_beside_patch(finding: Finding) -> str | None:
    """A safe patch says it all. Beside an unsafe one, the advice may name a better way."""
    return None if finding.patches and finding.patches[0].safe else finding.fix
