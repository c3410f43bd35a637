"""Withdraws each suspect that code out of the analyser's sight could make work.

ty takes a declared type at its word. A running program may hold a subclass there, or have set
the attribute from outside, and may be trying the name on purpose.
"""

from falter.facts.certainty.arguments import confirm_argument
from falter.facts.certainty.attributes import confirm_attribute
from falter.facts.certainty.modules import lacks_member, lacks_module
from falter.facts.certainty.surroundings import Surroundings
from falter.facts.diagnostics import Suspect
from falter_anchors.facts import Flaw


def confirm(suspect: Suspect, near: Surroundings) -> Flaw | None:
    """The flaw, with its owner as a user would name it. None if the code may work."""
    flaw, syntax = suspect.flaw, near.syntax
    node = syntax.node_at(flaw.span.start)
    if syntax.roles("uses", flaw.span).nearest(node, "probes", f"probes_{flaw.kind}"):
        return None
    if flaw.kind == "argument":
        return confirm_argument(flaw, near)
    if suspect.holder == "object":
        return confirm_attribute(flaw, near)
    lacks = lacks_module if suspect.holder == "package" else lacks_member
    return flaw if flaw.kind == "await" or lacks(flaw, near) else None
