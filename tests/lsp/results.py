"""Results as the server holds them, made without a model."""

from falter.lsp.marks import Received
from falter.result import Result
from falter_anchors.assessment import Assessment


def received(origin, edit, head=None, **assessed):
    result = Result("f", edit.new_span, edit, head, Assessment(**assessed))
    return Received(origin, result)
