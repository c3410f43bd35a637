"""Every language that Falter reads. After a change, run scripts/write-languages."""

from falter_anchors.syntax.go import GO
from falter_anchors.syntax.java import JAVA
from falter_anchors.syntax.javascript import JAVASCRIPT
from falter_anchors.syntax.python.language import PYTHON
from falter_anchors.syntax.rust import RUST
from falter_anchors.syntax.typescript import TSX, TYPESCRIPT

LANGUAGES = (PYTHON, JAVASCRIPT, TYPESCRIPT, TSX, GO, RUST, JAVA)
